"""A revision's steps in order: rules and wording, the tree, the count, and then the cut-off."""

from whytree.data.files import Source
from whytree.data.labelled_table import LabelledTable
from whytree.decide import decider_of
from whytree.decide.segments import Segments
from whytree.errors import InvalidInput
from whytree.evaluate.decision_counts import decision_counts
from whytree.learn.cutoff import cutoff_for, goal_of, known_cutoff
from whytree.learn.revise.changes import policy_changes
from whytree.learn.revise.edited_model import edited
from whytree.learn.revise.options import Revision
from whytree.learn.revise.policy import checked_policy, with_policy, with_revised_policy
from whytree.model.document import Ancestor, ModelDocument
from whytree.model.policy import CutoffGoal
from whytree.model.routing import Values
from whytree.study.evaluation import DecidedTable, data_facts

_OF_A_POLICY = ("cutoff", "refer_from", "knock_outs", "columns", "amount", *CutoffGoal.model_fields)


def revise(model: ModelDocument, revision: Revision, data: Source | None = None) -> ModelDocument:
    _refuse_what_cannot_apply(model, revision, data is not None)
    goal = goal_of(revision, revision.cutoff)
    new, table, changes = model, None, list[str]()
    cutoff = known_cutoff(goal, model.scale) if goal else revision.cutoff
    if model.policy:
        new = with_revised_policy(model, revision, cutoff)
    if data is not None:
        table = LabelledTable(new, data, revision, {"amount": revision.amount})
        if revision.edits:
            new, changes = edited(new, table, revision.edits)
        if table.has_misread:  # a batch would refuse rows that the old tree could decide
            table = LabelledTable(new, data, revision, {"amount": revision.amount})
        can_do_without_count = revision.edits and not goal and not all(map(table.has, new.inputs))
        new, table = (new, None) if can_do_without_count else (_with_count(new, table), table)
    if goal and new.policy:
        cutoff = cutoff_for(goal, Segments.of_model(new)) if cutoff is None else cutoff
        chosen = {"cutoff": cutoff, "cutoff_goal": goal}
        policy = checked_policy(**dict(new.policy) | chosen | {"cutoff_is_default": False})
        new = with_policy(new, policy)
    if table and new.policy and new.policy.refers_unstated and new.training.was_fitted_to_its_count:
        pieces = Values.pieces(table.columns(new.inputs), table.rows)
        counts = {"decision_counts": decision_counts(decider_of(new), pieces)}
        new = new.draft(training=new.training.model_copy(update=counts))
    if not (changes := changes + policy_changes(model, new, table.warnings if table else [])):
        raise InvalidInput(
            "nothing_revised",
            "The revision changes nothing. Send a `cutoff`, `refer_from`, `knock_outs`, `columns` "
            "or `edits`.",
        )
    lineage = (*model.lineage, Ancestor(model=model.id, changes=tuple(changes)))
    return new.with_fields(revises=model.id, lineage=lineage)


def _refuse_what_cannot_apply(model: ModelDocument, revision: Revision, has_data: bool) -> None:
    for option in ("edits", "amount"):
        if getattr(revision, option) and not has_data:
            raise InvalidInput("dataset_needed", f"`{option}` needs a `dataset`.", "dataset")
    sent = revision.model_dump(include=set(_OF_A_POLICY), exclude_defaults=True)
    if sent or not revision.edits:
        model.decision_policy("a policy")


def _with_count(model: ModelDocument, table: LabelledTable) -> ModelDocument:
    if model.policy is None:
        return model
    segments = DecidedTable(decider_of(model), table).segments()
    decided = segments.stored(data_facts(model, table), table.names.get("amount"))
    return model.draft(training=model.training.model_copy(update={"decided": decided}))
