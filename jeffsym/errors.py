"""Every error that jeffsym raises. A message names the value, the broken condition and a remedy."""


class JeffsymError(Exception):
    """The base of all jeffsym's errors."""


class ModelError(JeffsymError):
    """A declaration does not parse, exceeds a limit, or is no probability model."""


class DataError(JeffsymError):
    """Observations are missing, malformed or outside the support."""


class NonRegularError(JeffsymError):
    """The model has no Fisher information."""


class NotIdentifiedError(JeffsymError):
    """The information is singular everywhere, so there is no Jeffreys prior."""


class ImproperError(JeffsymError):
    """A summary was asked of a density of infinite mass."""


class NoMomentError(JeffsymError):
    """The moment is undefined."""


class UndecidedError(JeffsymError):
    """jeffsym could not establish the answer, and will not guess."""


class OutOfTimeError(UndecidedError):
    """The time budget ran out before the answer was established."""


class IncompatibleError(JeffsymError):
    """No parameter value reproduces the observed shares."""


class ExportError(JeffsymError):
    """A result cannot be written in the format or to the place asked for."""
