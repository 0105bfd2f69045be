"""A net for attributes that may not count against an applicant. It cannot prove their absence."""

import re

from whytree.ingest.names import words_of
from whytree.tree.features import Feature
from whytree.tree.spelling import text_key

_PERSON = "(?:applicant|borrower|customer|client|person|cust|co)"
_BY_NAME = {
    "sex": r"sex|gender|male|female|pregnant|pregnancy|maternity|salutation|sexual",
    "race or colour": r"race|racial|ethnic|ethnicity|hispanic|latino|minority"
    rf"|(?:skin|{_PERSON}) colou?r",
    "religion": r"religion|religious|faith|creed",
    "national origin": r"nationality|citizen|citizenship|immigrant|immigration|birthplace|ancestry"
    r"|national origin|country of origin|origin country|native (?:country|language)"
    r"|foreign (?:worker|born|national)",
    "marital status": r"marital|maritalstatus|marriage|married|divorced|widowed|spouse"
    r"|(?:civil|family) status",
    "public assistance": r"(?:public|social|government) (?:assistance|benefits?)|welfare"
    r"|food stamps|tanf|medicaid",
    "age": r"dob|yob|birth|birthdate|birthday|birthyear|dateofbirth|born|years old",
}
# Things that have an age of their own.
_AGED_THINGS = re.compile(
    r"\b(?:accounts?|acct|credit|loans?|lines?|trades?|tradelines?|file|history|vehicle|car|auto"
    r"|property|house|home|building|business|company|firm|asset|equipment|collateral|debt|invoice"
    r"|mortgage|card|bureau|email|phone|device|domain|relationship|delinquency|inquiry|oldest|newest)\b"
)
_BY_VALUE = {
    "sex": r"male|female|woman|women|man|men|mr|mrs|ms",
    "marital status": r"married|unmarried|divorced|widowed|widow|separated|single",
    "race or colour": r"white|black|asian|hispanic|latino|caucasian"
    r"|african american|pacific islander",
    "religion": r"christian|muslim|jewish|hindu|buddhist|catholic|protestant|sikh|atheist",
}
# Words that need a surer one beside them: cars are white, and loans have a single borrower.
_INNOCENT = {"white", "black", "single", "separated", "man", "men", "ms"}
_POSTCODE = re.compile(r"\b(?:zip|zipcode|postcode|postal|post code|plz|pincode|census tract)\b")


def protected_by_name(name: str) -> str | None:
    spaced = " ".join(words_of(name))
    for attribute, pattern in _BY_NAME.items():
        if re.search(rf"\b(?:{pattern})\b", spaced):
            return attribute
    if re.search(r"\bage\b", spaced) and (
        not _AGED_THINGS.search(spaced)
        or re.search(rf"\b{_PERSON} age\b|\bage at\b|holder", spaced)
    ):
        return "age"
    return None


def protected_by_values(feature: Feature) -> str | None:
    if (
        {"m", "f"}
        <= set(map(text_key, feature.levels))
        <= {"m", "f", "x", "u", "o", "other", "unknown"}
    ):
        return "sex"
    spaced = [" ".join(words_of(level)) for level in feature.levels]
    for attribute, pattern in _BY_VALUE.items():
        found = [match[0] for text in spaced if (match := re.search(rf"\b(?:{pattern})\b", text))]
        if 3 * len(found) >= len(spaced) and set(found) - _INNOCENT:
            return attribute
    return None


def is_postcode(name: str) -> bool:
    return bool(_POSTCODE.search(" ".join(words_of(name))))
