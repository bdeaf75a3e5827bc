"""Downlink tasks: submitting, changing and cancelling them, and each one's results."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import Depends, Form, Response

from scoti.errors import BadInput
from scoti.rpc.callers import Role
from scoti.rpc.times import timestamp
from scoti.v1 import downlink_pb2 as pb
from scoti.v1.planning_pb2 import DownlinkTask
from scoti.web.forms import MaybeWhole, Serial, Text
from scoti.web.routes import Pages
from scoti.web.visit import Visit

pages = Pages()


def _typed_task(
    text: Text = "",
    weight: Annotated[float, Form()] = 1,
    quota: Annotated[MaybeWhole, Form()] = None,
    expires: Text = "",
) -> DownlinkTask:
    try:
        moment = datetime.fromisoformat(expires) if expires else None
    except ValueError:
        raise BadInput("The expiry is not a time. Write it like 2031-07-20 18:00.") from None
    seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else None
    return DownlinkTask(text=text, weight=weight, quota=quota or 0, expire_time=timestamp(seconds))


TypedTask = Annotated[DownlinkTask, Depends(_typed_task)]


@pages.get("/downlink/tasks", Role.VIEWER)
def all_tasks(visit: Visit, page: str = "") -> Response:
    tasks = visit.client.downlink.ListTasks(pb.ListTasksRequest(page_token=page))
    return visit.page("downlink_tasks.html", tasks=tasks)


@pages.post("/downlink/tasks", Role.ANNOTATOR)
def submit_task(visit: Visit, task: TypedTask) -> Response:
    status = visit.client.downlink.SubmitTask(pb.SubmitTaskRequest(task=task)).status
    notice = " ".join(["The task goes up with the next pass.", *status.notes])
    return visit.redirect("/downlink", notice)


@pages.get("/downlink/tasks/{task_id}", Role.VIEWER)
def one_task(visit: Visit, task_id: Serial, page: str = "") -> Response:
    downlink = visit.client.downlink
    status = downlink.GetTask(pb.GetTaskRequest(id=task_id)).status
    listed = downlink.ListRoverImages(pb.ListRoverImagesRequest(task_id=task_id, page_token=page))
    return visit.page("downlink_task.html", told=status, listed=listed)


@pages.post("/downlink/tasks/{task_id}", Role.ANNOTATOR)
def change_task(visit: Visit, task_id: Serial, task: TypedTask) -> Response:
    visit.client.downlink.UpdateTask(pb.UpdateTaskRequest(id=task_id, task=task))
    return visit.redirect(f"/downlink/tasks/{task_id}", "The change goes up with the next pass.")


@pages.post("/downlink/tasks/{task_id}/cancel", Role.ANNOTATOR)
def cancel_task(visit: Visit, task_id: Serial) -> Response:
    visit.client.downlink.CancelTask(pb.CancelTaskRequest(id=task_id))
    return visit.redirect("/downlink", "The task is cancelled.")
