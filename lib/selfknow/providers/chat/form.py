"""The form that takes chat replies in JupyterLab."""

import html
from collections.abc import Sequence

import ipywidgets as widgets

from selfknow.providers.chat.files import Folder
from selfknow.providers.chat.pastes import Pastes
from selfknow.providers.chat.turns import Turn

# A form outlives its kernel. JupyterLab then marks it with this class, and only the page itself can tell the user.
_WHEN_STALE = """<style>
.selfknow-stale, .selfknow-form.jupyter-widgets-disconnected :is(pre, button, select, .widget-label) { display: none; }
.selfknow-form.jupyter-widgets-disconnected .selfknow-stale { display: block; }
</style><p class="selfknow-stale"><b>The kernel has restarted, so this form saves nothing.</b>
Your saved replies are safe. Run the notebook again for a new form.</p>"""


class Form:
    """Its `box` is the widget to display."""

    def __init__(self, turns: Sequence[Turn], pastes: Pastes, folder: Folder) -> None:
        self._left, self._pastes, self._folder = list(turns), pastes, folder
        self._saved: dict[str, Turn] = {}  # by request key
        self._texts: dict[str, str] = {}  # by request key, what was last in the box for it
        self._prompt, self._status = widgets.HTML(), widgets.Label()
        self._reply = widgets.Textarea(placeholder="Paste the whole reply here", rows=10, layout={"width": "auto"})
        save = widgets.Button(description="Save and next", button_style="primary")
        later = widgets.Button(description="Later")
        self._anyway = widgets.Button(description="Save anyway", button_style="warning")
        self._which = widgets.Dropdown(layout={"width": "40em"})
        self._back = widgets.Button(description="Take back")
        save.on_click(lambda _: self._save(despite_doubt=False))
        self._anyway.on_click(lambda _: self._save(despite_doubt=True))
        later.on_click(lambda _: self._put_off())
        self._back.on_click(lambda _: self._take_back())
        self._entry = [self._reply, widgets.HBox([save, later, self._status], layout={"flex_flow": "row wrap"})]
        self._corrections = widgets.HBox([self._anyway, self._which, self._back], layout={"flex_flow": "row wrap"})
        self.box = widgets.VBox()
        self.box.add_class("selfknow-form")
        self._show()

    def _save(self, despite_doubt: bool) -> None:
        if not self._left:  # a double click on the last prompt
            return
        turn, text = self._left[0], self._reply.value
        if not text.strip() and self._saved:  # most likely the second half of a double click
            self._status.value = f"Your last paste is saved. {self._tally()}"
            return
        if text.split() in ([], turn.message.split()):
            self._status.value = "Paste the model's reply first."
            return
        if self._pastes.has(turn.request):
            self._status.value = "This prompt has been answered elsewhere, so nothing was saved. Press Later."
            return
        if not despite_doubt and (doubt := self._pastes.doubt(text)):
            self._status.value = doubt
            self._anyway.layout.display = None
            return
        try:
            self._pastes.save(turn.request, turn.reply(text, "form"))
        except OSError as error:
            self._status.value = f"Not saved: {error.strerror}."
            return
        self._texts[turn.request.key] = text
        self._saved[turn.request.key] = self._left.pop(0)
        self._show()
        self._which.value = turn.request.key
        self._folder.retire(turn)

    def _put_off(self) -> None:
        if self._left:
            self._texts[self._left[0].request.key] = self._reply.value
            self._left.append(self._left.pop(0))
        self._show()

    def _take_back(self) -> None:
        key = self._which.value
        if not key:  # as after a paste was taken back, so that a double click takes only one
            return
        try:
            self._pastes.take_back(key)
        except OSError as error:
            self._status.value = f"Not taken back: {error.strerror}."
            return
        if self._left:
            self._texts[self._left[0].request.key] = self._reply.value
        advice = "Run this cell again to be asked for it."
        if key in self._saved:
            self._left.insert(0, self._saved.pop(key))
            advice = "Correct it and save it again."
        self._show()
        self._status.value = f"Taken back. {advice} {self._tally()}"

    def _tally(self) -> str:
        return f"{self._pastes.count()} saved in all, {len(self._left)} to go in this round."

    def _show(self) -> None:
        while self._left and self._pastes.has(self._left[0].request):
            del self._left[0]
        self._anyway.layout.display = "none"
        chosen, stored = self._which.value, self._pastes.listed()
        self._which.options = [("Choose a paste to take back", ""), *((line, key) for key, line in stored.items())]
        self._which.value = chosen if chosen in stored else ""
        self._status.value = f"{self._tally()} You can stop at any time."
        if not self._left:
            self._prompt.value = f"{_WHEN_STALE}<p>All replies are saved. Run this cell again to go on.</p>"
            self.box.children = [self._prompt, self._status, self._corrections]
            return
        turn = self._left[0]
        self._reply.value = self._texts.get(turn.request.key, "")
        parts = [_WHEN_STALE, f"<p><b>{html.escape(turn.request.subject.label)}.</b> {turn.instruction}</p>"]
        if turn.continues:
            parts.append(f"<p>The earlier chat:</p>{_block(turn.earlier)}<p>The message:</p>")
        parts.append(_block(turn.message, "user-select:all;-webkit-user-select:all"))
        self._prompt.value = "".join(parts)
        self.box.children = [self._prompt, *self._entry, self._corrections]


def _block(text: str, style: str = "") -> str:
    """Returns text as a box of HTML. The class names keep MathJax from typesetting a prompt's dollar signs."""
    look = "white-space:pre-wrap;line-height:1.3;max-height:24em;overflow:auto;border:1px solid #999;padding:.5em"
    return f'<pre class="tex2jax_ignore mathjax_ignore" style="{look};{style}">{html.escape(text)}</pre>'
