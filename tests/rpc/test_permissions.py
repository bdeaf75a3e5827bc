"""Every RPC, as each role and as nobody, against a table that is written apart from protos/."""

import grpc
import pytest

from scoti.hosting import SERVICES
from scoti.rpc.methods import permissions
from scoti.v1.accounts_pb2 import CreateAccountRequest, CreateTokenRequest

ROLES = ["nobody", "viewer", "annotator", "expert", "admin", "service", "owner"]
LEAST_ROLES = {
    "nobody": "SignIn RedeemLink SignOut",
    "viewer": """
        GetAccount ChangePassword CreateToken ListTokens RevokeToken
        GetReview ListHistory SaveSearch ListSavedSearches OpenSavedSearch DeleteSavedSearch
        ExportCaptions GetImage BatchGetImages ResolveImages ListImages ReadImage ReadViews
        ListTaughtTerms GetArchiveStatus GetLiveModel WatchChanges
        Caption CaptionViews ExplainCaption
        PlanDownlink GetTask ListTasks ListRoverImages ReadThumbnail WatchPass GetLinkStatus
        CompareOrders GetRetrainingStatus GetRound ListRounds ListVersions DownloadVersion
        CountTerms Search FindSimilar FindUncertain ScoreCaptions DescribeIndex""",
    "annotator": """
        Vote WithdrawVote LeaseReviews SkipReview UploadImages TeachTerm
        SubmitTask UpdateTask CancelTask RequestImage""",
    "expert": """
        ImportCaptions ForgetTerm StartPass CutPass LoadRover UploadToRover
        StartRound CancelRound""",
    "admin": """
        CreateAccount UpdateAccount ListAccounts CreateLink RemoveImages
        SendModel ResetSimulator PromoteVersion RollBack AddVersion""",
    "service": """
        VerifyToken SetAcceptedCaptions SetLiveModel
        GetRover Transmit ConfirmImage InstallModel AddImages""",
    "owner": "CreateFirstLink RegisterFiles",
}
TABLE = {method: role for role, methods in LEAST_ROLES.items() for method in methods.split()}
REFUSALS = (grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.PERMISSION_DENIED)


def test_the_api_states_the_roles_of_the_table():
    stated = {path.rpartition("/")[2]: ROLES[role - 1] for path, role in permissions().items()}
    assert stated == TABLE


@pytest.mark.parametrize("role", ROLES[:5])
def test_each_role_is_refused_exactly_what_is_above_it(deploy, role):
    running = deploy(*SERVICES)
    headers = []
    if role != "nobody":
        accounts = running.client.accounts
        accounts.CreateAccount(CreateAccountRequest(name="walker", role=f"ROLE_{role.upper()}"))
        token = accounts.CreateToken(CreateTokenRequest(account="walker")).secret
        headers = [("authorization", f"Bearer {token}")]

    refused = set()
    with grpc.insecure_channel(running.address) as channel:
        for path in permissions():
            # One empty message is a well-formed request for any kind of method.
            replies = channel.stream_stream(path)(iter([b""]), metadata=headers, timeout=120)
            try:
                list(replies)
            except grpc.RpcError as failure:
                assert failure.code() != grpc.StatusCode.INTERNAL, path
                if failure.code() in REFUSALS and " needs " in failure.details():
                    refused.add(path.rpartition("/")[2])
    assert refused == {
        name for name, least in TABLE.items() if ROLES.index(least) > ROLES.index(role)
    }
