"""The one error tree. `code` is stable for programs; `detail` names the cause and the way out."""

from http import HTTPStatus


class WhytreeError(Exception):
    status = 500  # the HTTP status that stands for it, in the service and in the client

    def __init__(self, code: str, detail: str, field: str | None = None) -> None:
        super().__init__(code, detail, field)
        self.code = code
        self.detail = detail
        self.field = field  # of the request, such as `edits.2`, if one is at fault

    def __str__(self) -> str:
        return self.detail

    def problem(self) -> dict[str, str | int]:
        """As an RFC 9457 problem."""
        title = HTTPStatus(self.status).phrase
        return {
            "type": "about:blank",
            "title": title,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
            **({"field": self.field} if self.field else {}),
        }


class InvalidInput(WhytreeError):
    """A file, option or applicant that cannot be used as it is."""

    status = 422


class NotFound(WhytreeError):
    """No such model, alias, decision or job."""

    status = 404


class Conflict(WhytreeError):
    """The request is sound, but what is stored forbids it."""

    status = 409


class TooLarge(WhytreeError):
    """A body past its size limit."""

    status = 413


class TooSlow(WhytreeError):
    """An upload that stopped arriving."""

    status = 408


class Busy(WhytreeError):
    """Too much work is waiting; try again later."""

    status = 429


class Unauthorized(WhytreeError):
    """No valid key."""

    status = 401


class Forbidden(WhytreeError):
    """The caller may not do this."""

    status = 403


class Unavailable(WhytreeError):
    """The store or a worker failed, and nothing was decided."""

    status = 503


def unreadable_file(error: OSError) -> InvalidInput:
    return InvalidInput("unreadable_file", f"{error.filename} cannot be read: {error.strerror}.")


def error_for(status: int, code: str, detail: str, field: str | None = None) -> WhytreeError:
    kinds = {kind.status: kind for kind in WhytreeError.__subclasses__()}
    error = kinds.get(status, WhytreeError)(code, detail, field)
    error.status = status
    return error
