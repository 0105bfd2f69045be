"""What a column's name says of its contents."""

from functools import cached_property

from whytree.data.guards.vocabulary import common
from whytree.data.names import words_of


class Name:
    def __init__(self, text: str) -> None:
        self.words = words_of(text)

    def has(self, entry: str) -> bool:
        return common(entry).found_in(self.words)

    @cached_property
    def _letters(self) -> list[str]:
        return [word for word in self.words if not word.isdigit()] or [""]

    @property
    def last(self) -> str:
        return self._letters[-1]

    @cached_property
    def head(self) -> str:
        """What the name is a kind of: `purpose`, in both `loan_purpose_2` and `purpose_of_loan`."""
        for word, following in zip(self._letters, self._letters[1:], strict=False):
            if following in common("preposition"):
                return word
        return self.last

    @cached_property
    def is_amount(self) -> bool:
        is_count = len(self._letters) > 1 and self._letters[0] in common("count")
        return is_count or common("amount").found_in(common("not_amount").removed_from(self.words))

    @cached_property
    def is_code(self) -> bool:
        if self.head in common("code"):
            return not self.is_amount or self.head in common("code_first")
        starts_as_code = self._letters[0] in common("code_first")
        return (starts_as_code or self.has("id")) and not self.is_amount

    @cached_property
    def is_flag(self) -> bool:
        return self._letters[0] in common("flag") or self.last in common("flag")

    @property
    def is_requested_amount(self) -> bool:
        return " ".join(self.words) in common("requested")

    @cached_property
    def is_id(self) -> bool:
        return self.last in common("id")

    @cached_property
    def is_postcode(self) -> bool:
        """Not a fact about one, such as `zip_match` or `postal_address_type`."""
        letters = self._letters
        is_last = any(span.stop == len(letters) for span in common("postcode").spans(letters))
        rest = common("person").removed_from(common("postcode").removed_from(letters))
        is_place = all(word in common("place") for word in rest)
        return self.has("postcode") and (is_last or is_place) and not self.is_amount
