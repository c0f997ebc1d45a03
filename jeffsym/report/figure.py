"""A Matplotlib figure that needs no pyplot, and so touches no global state."""

from io import BytesIO

import matplotlib.figure


class Figure(matplotlib.figure.Figure):
    def rendered(self, format: str) -> bytes:
        image = BytesIO()
        self.savefig(image, format=format, dpi=130)
        return image.getvalue()

    def _repr_png_(self) -> bytes:
        return self.rendered("png")
