"""From a routed applicant to a decision, principal reasons, recourse and notices."""
