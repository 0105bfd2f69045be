"""Examples for the API's description. They are of the tree in docs/reasons.md."""

PREDICT_REQUEST = {
    "model": "production",
    "features": {"income": 5.1, "years": 1},
    "reference": "APP-1042",
}
PREDICT_ANSWER = {
    "id": "065793a1c2d4e05f3a9b17c400000000",
    "model": "3f6c1b0e9a7d42c58e21b7aa",
    "reference": "APP-1042",
    "decision": "declined",
    "risk": 0.857,
    "leaf": 3,
    "reason": "income < 3.6? no: years < 2.5? yes: declined",
    "path": [
        {
            "feature": "income",
            "question": "income < 3.6?",
            "threshold": 3.6,
            "value": 5.1,
            "answer": False,
        },
        {
            "feature": "years",
            "question": "years < 2.5?",
            "threshold": 2.5,
            "value": 1,
            "answer": True,
        },
    ],
    "principal_reasons": [
        {
            "feature": "years",
            "value": 1,
            "text": "years is below 2.5",
            "code": None,
            "on_path": True,
        }
    ],
    "recourse": [{"changes": {"years": 2.5}}],
    "warnings": [],
}
REVISION = {
    "cutoff": 0.4,
    "refer_from": 0.2,
    "knock_outs": [{"feature": "bankruptcy", "one_of": ["yes"], "reason": "Bankruptcy on file"}],
    "columns": {"years": {"low": {"reason": "Too little time in your job", "code": "E2"}}},
}
REVIEW = {"decision": "declined", "reasons": ["We could not verify your income"]}
NOTICE_SETTINGS = {
    "creditor_name": "Example Lending",
    "creditor_address": "1 Example Street, Example City",
    "agency_name": "The federal agency that supervises you",
    "agency_address": "Its address",
}
