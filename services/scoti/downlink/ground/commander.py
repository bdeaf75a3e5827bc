"""The task commander: scientists' tasks, and how far each has come."""

import secrets
import time
from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select

from scoti.downlink.ground.paging import read_page
from scoti.downlink.ground.tables import tasks
from scoti.downlink.messages import task_from, task_message
from scoti.downlink.tasks import MAX_TASKS, Task
from scoti.errors import BadInput, Conflict, Forbidden, NotFound
from scoti.rpc.callers import Caller, Role
from scoti.rpc.times import timestamp
from scoti.storage.database import Database
from scoti.terms.query import Query
from scoti.v1.downlink_pb2 import TaskStatus
from scoti.v1.planning_pb2 import DownlinkTask

_FIELDS = tuple(DownlinkTask.DESCRIPTOR.fields_by_name)


class Commander:
    def __init__(self, database: Database, read: Callable[[str], Query]) -> None:
        """`read` parses a task's text with the terms that are known now."""
        self._database = database
        self._read = read

    def submit(self, caller: Caller, message: DownlinkTask, request_id: str) -> TaskStatus:
        if len(request_id) > 100 or not request_id.isprintable():
            raise BadInput("A request id is up to 100 printable characters, such as a UUID.")
        task = task_from(message)
        once = f"{caller.name}/{request_id or secrets.token_hex(16)}"
        _check_expiry(task)
        values = _values(task) | {"notes": self._notes(task), "created": time.time()}
        row = self._database.insert(tasks).values(
            request_id=once, owner=caller.name, cancelled=False, delivered=0, **values
        )
        with self._database.write() as connection:
            connection.execute(row.on_conflict_do_nothing())
            _check_count(connection)
            return _status(
                connection.execute(select(tasks).where(tasks.c.request_id == once)).one()
            )

    def update(
        self, caller: Caller, task_id: int, changes: DownlinkTask, fields: Sequence[str]
    ) -> TaskStatus:
        """Raising the quota or the expiry of a task that has ended makes it active again."""
        if unknown := set(fields) - set(_FIELDS):
            raise BadInput(f"A task has no field {min(unknown)!r}, only {', '.join(_FIELDS)}.")
        old = self.get(task_id).task
        sources = {name: changes if name in (fields or _FIELDS) else old for name in _FIELDS}
        task = task_from(DownlinkTask(**{name: _field(of, name) for name, of in sources.items()}))
        if changes.expire_time != old.expire_time and sources["expire_time"] is changes:
            _check_expiry(task)
        values = _values(task)
        changed = {k: v for k, v in values.items() if v != _values(task_from(old))[k]}
        if "text" in changed:
            changed |= {"notes": self._notes(task), "matches_waiting": None}
        with self._database.write() as connection:
            if _own(connection, caller, task_id).cancelled:
                raise Conflict(f"Task {task_id} was cancelled. Submit it again.")
            if changed:
                connection.execute(tasks.update().where(tasks.c.id == task_id).values(changed))
                _check_count(connection)
        return self.get(task_id)

    def cancel(self, caller: Caller, task_id: int) -> TaskStatus:
        with self._database.write() as connection:
            _own(connection, caller, task_id)
            connection.execute(tasks.update().where(tasks.c.id == task_id).values(cancelled=True))
        return self.get(task_id)

    def get(self, task_id: int) -> TaskStatus:
        with self._database.read() as connection:
            return _status(_find(connection, task_id))

    def page(self, size: int, token: str) -> tuple[list[TaskStatus], str]:
        with self._database.read() as connection:
            rows, token = read_page(connection, select(tasks), [tasks.c.id], size, token)
        return [_status(row) for row in rows], token

    def _notes(self, task: Task) -> list[str]:
        query = self._read(task.text)
        notes = [str(note) for note in query.notes]
        if not query.clauses:
            raise BadInput(f"The task can match nothing. {' '.join(notes)}")
        return notes


def active_tasks(connection: Connection) -> dict[int, Task]:
    rows = connection.execute(select(tasks).where(_active()).order_by(tasks.c.id).limit(MAX_TASKS))
    return {row.id: _task(row) for row in rows}


def _active() -> ColumnElement[bool]:
    has_room = tasks.c.quota.is_(None) | (tasks.c.delivered < tasks.c.quota)
    has_time = tasks.c.expires.is_(None) | (tasks.c.expires > time.time())
    return ~tasks.c.cancelled & has_room & has_time


def _check_count(connection: Connection) -> None:
    if connection.execute(select(func.count()).where(_active())).scalar_one() > MAX_TASKS:
        raise Conflict(f"{MAX_TASKS} tasks are active, which is the limit. Cancel one first.")


def _check_expiry(task: Task) -> None:
    if task.has_expired(time.time()):
        raise BadInput(f'"{task.text}": its expiry has passed already. Give a later one, or none.')


def _field(message: DownlinkTask, name: str) -> Any:
    return {field.name: value for field, value in message.ListFields()}.get(name)


def _find(connection: Connection, task_id: int) -> Row[Any]:
    row = connection.execute(select(tasks).where(tasks.c.id == task_id)).first()
    if row is None:
        raise NotFound(f"There is no downlink task {task_id}.")
    return row


def _own(connection: Connection, caller: Caller, task_id: int) -> Row[Any]:
    row = _find(connection, task_id)
    if row.owner != caller.name and caller.role < Role.EXPERT:
        raise Forbidden(f"Task {task_id} is {row.owner}'s. Ask them or an expert to change it.")
    return row


def _values(task: Task) -> dict[str, object]:
    return {"text": task.text, "weight": task.weight, "quota": task.quota, "expires": task.expires}


def _task(row: Row[Any]) -> Task:
    return Task(row.text, row.weight, row.quota, row.expires, row.delivered)


def _status(row: Row[Any]) -> TaskStatus:
    task = _task(row)
    arrived = f"{row.delivered:,} image{'' if row.delivered == 1 else 's'} arrived"
    if row.cancelled:
        state, notice = TaskStatus.STATE_CANCELLED, f"Cancelled after {arrived}."
    elif not task.room:
        state, notice = TaskStatus.STATE_FINISHED, f"Finished: {arrived}, which meets its quota."
    elif task.has_expired(time.time()):
        state, notice = TaskStatus.STATE_EXPIRED, f"Expired after {arrived}."
    elif row.matches_waiting == 0:
        state = TaskStatus.STATE_ACTIVE
        notice = f"Done for now: {arrived}, and no likely match is left on board."
    else:
        state, notice = TaskStatus.STATE_ACTIVE, ""
    return TaskStatus(
        id=row.id,
        task=task_message(task),
        state=state,
        owner=row.owner,
        create_time=timestamp(row.created),
        delivered=row.delivered,
        matches_waiting=row.matches_waiting,
        notice=notice,
        notes=row.notes,
    )
