"""What a revision changed in a policy, in words for the lineage."""

from whytree.data.names import listed
from whytree.decide.questions import knock_out_text
from whytree.model.document import ModelDocument
from whytree.model.features import number_text


def policy_changes(old: ModelDocument, new: ModelDocument, left_out: list[str]) -> list[str]:
    """`left_out` are the warnings of reading the dataset."""
    before, after = old.policy, new.policy
    if before is None or after is None:
        return []
    changes = _rule_changes(old, new)
    reworded = [
        name
        for name, feature in new.feature_by_name.items()
        if old.wording(name) != new.wording(name)
        or old.feature_by_name.get(name, feature).special != feature.special
    ]
    if reworded:
        changes.append(f"The wording or meanings of {listed(reworded)} changed.")
    if before.refer_from != after.refer_from:
        start = after.refer_from
        changes.append(
            "The referral band was removed."
            if start is None
            else f"Referrals start at a risk of {number_text(start)}."
        )
    goal = f", for {after.cutoff_goal.text}" if after.cutoff_goal else ""
    if before.cutoff != after.cutoff:
        then, now = number_text(before.cutoff), number_text(after.cutoff)
        changes.append(f"The cut-off moved from {then} to {now}{goal}.")
    elif (before.cutoff_is_default, before.cutoff_goal) != (
        after.cutoff_is_default,
        after.cutoff_goal,
    ):
        changes.append(f"The cut-off of {number_text(after.cutoff)} was confirmed{goal}.")
    if (decided := new.training.decided) and decided != old.training.decided:
        changes.append(
            " ".join([f"Decisions were counted on {decided.data.rows:,} rows.", *left_out])
        )
    return changes


def _rule_changes(old: ModelDocument, new: ModelDocument) -> list[str]:
    changes = [
        f"A rule to {rule.action} was {what}: "
        + knock_out_text(rule, one.feature_by_name[rule.feature])
        for one, other, what in ((old, new, "removed"), (new, old, "added"))
        for rule in one.knock_outs
        if rule not in other.knock_outs
    ]
    values = [[feature.levels for feature in each.inputs] for each in (old, new)]
    is_rearranged = old.knock_outs != new.knock_outs or (
        old.asked == new.asked and values[0] != values[1]
    )
    return changes or ["The rules' order, or the values that pass them, changed."] * is_rearranged
