"""The base of every result."""

from jeffsym.steps import Equation, Step


class Result:
    def headline(self) -> tuple[Step, ...]:
        raise NotImplementedError

    def __str__(self) -> str:
        from jeffsym.report.text import pretty

        lines = []
        for step in self.headline():
            lines.append(step.text.format(*map(pretty, step.values)))
            lines += [
                "    " + pretty(d if isinstance(d, Equation) else d.rows) for d in step.displays
            ]
        return "\n".join(lines)

    __repr__ = __str__
