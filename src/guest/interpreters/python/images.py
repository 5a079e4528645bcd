from __future__ import annotations

import binascii
import io
import sys
from typing import Any

MAX_IMAGES, MAX_IMAGE_BYTES, MAX_IMAGE_SIDE = 10, 6_000_000, 2000


class Images:
    """Collects a cell's figures and pictures, within what a model can take."""

    def __init__(self) -> None:
        self.images: list[dict[str, str]] = []
        self.left_out = 0

    def add(self, value: Any) -> bool:
        is_figure = isinstance(value, getattr(sys.modules.get("matplotlib.figure"), "Figure", ()))
        if not is_figure and not isinstance(value, getattr(sys.modules.get("PIL.Image"), "Image", ())):
            return False
        if is_figure and "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close(value)
        room = MAX_IMAGE_BYTES - sum(len(image["data"]) for image in self.images)
        image = len(self.images) < MAX_IMAGES and encode_image(value, is_figure)
        if image and len(image["data"]) <= room:
            self.images.append(image)
        else:
            self.left_out += 1
        return True

    def add_open_figures(self) -> None:
        pyplot = sys.modules.get("matplotlib.pyplot")
        for number in pyplot.get_fignums() if pyplot else ():
            self.add(pyplot.figure(number))

    def take(self, notices: list[str]) -> list[dict[str, str]]:
        if self.left_out:
            notices.append(f"{self.left_out} more images did not fit in one result.")
        images, self.images, self.left_out = self.images, [], 0
        return images

    def patch_pyplot(self, pyplot: Any) -> None:
        pyplot.show = lambda *_, **__: self.add_open_figures()
        self.patch_show(pyplot.Figure)

    def patch_pil(self, pil: Any) -> None:
        self.patch_show(pil.Image)

    def patch_show(self, kind: Any) -> None:
        def show(image: object, *_: object, **__: object) -> None:
            self.add(image)

        kind.show = show


def encode_image(value: Any, is_figure: bool) -> dict[str, str]:
    file, kind = io.BytesIO(), "png"
    if is_figure:
        dpi = min(value.dpi, MAX_IMAGE_SIDE / max(value.get_size_inches()))
        value.savefig(file, format=kind, dpi=dpi, bbox_inches="tight")
    else:
        picture = value.convert("RGBA")
        picture.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
        picture.save(file, kind)
        if file.tell() > MAX_IMAGE_BYTES // 3:
            file, kind = io.BytesIO(), "jpeg"
            picture.convert("RGB").save(file, kind)
    return {"mimeType": f"image/{kind}", "data": binascii.b2a_base64(file.getvalue(), newline=False).decode()}
