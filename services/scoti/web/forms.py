"""The types of form fields. A browser sends a blank field, and the services say what is wrong."""

from typing import Annotated

from fastapi import Form
from pydantic import BeforeValidator, Field

Text = Annotated[str, Form()]
Flag = Annotated[bool, Form()]
# Fits a message's int32.
Whole = Annotated[int, Field(ge=0, lt=2**31)]
MaybeWhole = Annotated[Whole | None, BeforeValidator(lambda typed: None if typed == "" else typed)]
# An image's number or a change's place in the feed, which is an int64.
Serial = Annotated[int, Field(ge=0, lt=2**63)]
