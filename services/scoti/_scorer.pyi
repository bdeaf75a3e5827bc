def tokenize(text: str) -> list[str]: ...

SIGNATURE_BYTES: int
LIKELY: float

# Image, cause, task, tasks served, freshness and nearest image.
_Verdict: TypeAlias = tuple[int, int, int | None, list[int], float, int | None]

def sign_embeddings(embeddings: NDArray[np.float32]) -> NDArray[np.uint8]: ...
def plan_downlink(
    bits: NDArray[np.uint64],
    must_send: NDArray[np.bool_],
    flawed: NDArray[np.bool_],
    scores: NDArray[np.float32],
    signatures: NDArray[np.uint8],
    tasks: Sequence[tuple[float, int, float]],
    budget: int,
    novelty_bits: int,
    repeat_cosine: float,
    explained: int,
) -> tuple[list[_Verdict], list[_Verdict]]: ...
