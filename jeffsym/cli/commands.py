"""What each command does. Each turns its options into a plan, as a model file would hold it."""

import json
import shutil
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from jeffsym.cli.declared import model_of, observed_of
from jeffsym.derivation import Story
from jeffsym.derivation.plan import rule_named
from jeffsym.errors import ExportError, JeffsymError, ModelError
from jeffsym.model import load
from jeffsym.notation.names import shown
from jeffsym.report.files import write_atomically
from jeffsym.timing import timed

Stage = Callable[[str], None]

_WIDEST = 100
_IMAGES = ("png", "pdf", "svg")


class Outcome(NamedTuple):
    output: str
    problems: list[str]


def _story(options: Namespace, stage: Stage) -> Story:
    if options.plot and Path(options.plot).suffix[1:].lower() not in _IMAGES:
        raise ExportError(
            f"Cannot tell a format from {options.plot}. End it in .png, .pdf or .svg."
        )
    story = Story(model_of(options), progress=stage)
    if observed := observed_of(options):
        story.plan["observed"] = observed
    return story


@timed()
def derive(options: Namespace, stage: Stage) -> Outcome:
    story = _story(options, stage)
    story.plan["transforms"] += [{"to": to, "replace": options.replace} for to in options.transform]
    for text in options.prior:
        if (rule := rule_named(text)) is None:
            raise ModelError(f'{shown(text)} is no rule. Write "reference(a, b)" or independence.')
        story.plan["priors"].append(rule)
    story.plan["compare"] = options.all or story.plan.get("compare", False)
    options.steps = True
    also = next((e["to"] for e in story.plan["transforms"] if not e.get("replace")), None)
    return _told(story.whole(), options, story.densities, also=also)


@timed()
def posterior(options: Namespace, stage: Stage) -> Outcome:
    story = _story(options, stage)
    asked = [*(f"prob({condition})" for condition in options.prob), *options.summary]
    own = options.rows or options.observed or options.prior
    for entry in story.plan["posteriors"] if story.plan["posteriors"] and not own else [{}]:
        table = ["table"] * bool(not entry and "observed" in story.plan)
        entry["summaries"] = [*table, *entry.get("summaries", ()), *asked]
        chosen = {key: getattr(options, key) for key in ("prior", "marginal", "assume_proper")}
        story.posterior(entry | {key: value for key, value in chosen.items() if value})
    return _told(story, options, story.densities)


@timed()
def identify(options: Namespace, stage: Stage) -> Outcome:
    story = _story(options, stage)
    if (options.constraint or options.prior) and not options.target:
        raise JeffsymError("--constraint and --prior are about a target. Add --target FUNCTION.")
    if targets := options.target:
        story.plan["bounds"] = [{"target": t, "constraints": options.constraint} for t in targets]
        compared = targets if options.prior else []
        story.plan["sensitivity"] = [{"target": t, "priors": options.prior} for t in compared]
    story.declaration()
    return _told(story.identification().bounds_and_sensitivity(), options, story.sensitivities)


def _told(story: Story, options: Namespace, drawable: list[Any], **drawing: Any) -> Outcome:
    """Save, draw and print what the story holds."""
    document, problems = story.document(), [str(problem) for problem in story.problems]
    try:
        if options.output:
            document.save(options.output, options.full, standalone=not options.fragment)
        if options.plot:
            if not drawable:
                raise ExportError(f"There is nothing to draw in {options.plot}. Leave out --plot.")
            figure = drawable[0].plot(**drawing)
            write_atomically(options.plot, figure.rendered(Path(options.plot).suffix[1:].lower()))
    except JeffsymError as error:
        problems.append(str(error))
    width = max(40, min(shutil.get_terminal_size((88, 24)).columns, _WIDEST))
    if options.json:
        return Outcome(document.json(), problems)
    if (options.steps or options.full) and not (options.brief or options.output):
        return Outcome(document.explain(options.full, width), problems)
    return Outcome(document.brief(width), problems)


@timed()
def export(options: Namespace, stage: Stage) -> Outcome:
    story = Story(model_of(options))
    stage("Writing the program")
    code = story.model.to_code(options.to, story.named_prior(options.prior or "jeffreys"))
    if options.output:
        write_atomically(options.output, code)
    if options.json:
        return Outcome(_json({"target": options.to, "code": code}), [])
    return Outcome("" if options.output else code, [])


def check(options: Namespace, stage: Stage) -> Outcome:
    """Each file has the whole time budget."""
    from jeffsym.derivation.expected import verdicts

    files, lines = [], []
    for path in options.files:
        stage(path)
        with timed():
            try:
                found = verdicts(Story(load(path)).whole())
            except JeffsymError as error:
                found = [("The file", False, str(error))]
        failed = [f"  {place}\n{_indented(why)}" for place, holds, why in found if not holds]
        lines += [
            f"{'FAIL' if failed else 'ok  '} {path} ({len(found) - len(failed)}/{len(found)})"
        ]
        lines += failed
        claims = [dict(zip(("claim", "holds", "message"), row, strict=True)) for row in found]
        files.append({"path": path, "holds": not failed, "claims": claims})
    wrong = sum(not file["holds"] for file in files)
    problems = [f"{wrong} of {len(files)} files failed."] * bool(wrong)
    return Outcome(_json({"files": files}) if options.json else "\n".join(lines), problems)


def _indented(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.rstrip().splitlines())


def _json(body: dict[str, Any]) -> str:
    from jeffsym.report.stored import HEADER

    return json.dumps(HEADER | body, ensure_ascii=False, indent=1)
