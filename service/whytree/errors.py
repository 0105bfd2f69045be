"""The one error tree. `code` is stable for programs; `detail` names the cause and the way out."""


class WhytreeError(Exception):
    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class InvalidInput(WhytreeError):
    """A file, option or applicant that cannot be used as it is."""


class NotFound(WhytreeError):
    """No such model, alias, decision or job."""


class Conflict(WhytreeError):
    """The request is sound, but what is stored forbids it."""


class TooLarge(WhytreeError):
    """A body past its size limit."""


class Busy(WhytreeError):
    """Too much work is waiting; try again later."""


class Unauthorized(WhytreeError):
    """No valid key."""


class Forbidden(WhytreeError):
    """The caller may not do this."""


class Unavailable(WhytreeError):
    """The store or a worker failed, and nothing was decided."""
