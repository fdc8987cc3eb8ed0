#!/usr/bin/env python3
"""Runs Lists in tmux, types a small tree into it, and draws the captured screen as an SVG picture.

Usage: Scripts/picture-lists.py Examples/.build/debug/Lists docs/images/lists.svg
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from html import escape
from pathlib import Path

COLUMNS, ROWS = 78, 13
CELL_WIDTH, CELL_HEIGHT, MARGIN = 9, 20, 14
PAPER, INK, DIM_INK = "#1c2128", "#d8dee9", "#8b949e"
BOLD, DIM, REVERSED = "1", "2", "7"

SHOPPING = {
    "Bakery": ["Rye bread", "Croissants"],
    "Market": ["Leeks", "Apples", "Basil", "Lemons"],
    "Hardware": ["Picture hooks"],
    "Crème fraîche": [],
    "Coffee beans": [],
    "Milk": [],
}


def capture(program, folder):
    def tmux(*words):
        command = ["tmux", "-u", "-S", f"{folder}/socket", "-f", os.devnull, *words]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def wait(text):
        for _ in range(600):
            if text in tmux("capture-pane", "-p"):
                return
            time.sleep(0.1)
        sys.exit(f"Lists did not show {text!r}.")

    def add(title):
        tmux("send-keys", "-l", f"a{title}\r")
        wait(f'Undo add item "{title}"')

    environment = ["env", f"XDG_DATA_HOME={folder}", "LC_ALL=C.UTF-8"]
    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), *environment, program)
    try:
        wait("No items")
        add("Shopping")
        tmux("send-keys", "Enter")
        for title, children in SHOPPING.items():
            add(title)
            if children:
                tmux("send-keys", "Enter")
                for child in children:
                    add(child)
                tmux("send-keys", "Escape")
                wait(f"> {title}")
        tmux("send-keys", "Home", "Down")
        wait("> Market")
        return tmux("capture-pane", "-p", "-e", "-N")
    finally:
        tmux("kill-server")


def runs(screen):
    """Yields each run of text with its row, column and styles. Every character above takes one cell."""
    styles = set()
    for row, line in enumerate(screen.splitlines()):
        column = 0
        for codes, text in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", line):
            if text:
                yield row, column, text, styles
                column += len(text)
            else:
                for code in codes.split(";"):
                    styles = set() if code in ("", "0") else styles | {code}


def draw(screen):
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
    yield f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    yield ' font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="15">'
    yield "<title>Lists, showing a shopping list with sub-lists and the keys that edit it</title>"
    yield f'<rect width="{width}" height="{height}" rx="8" fill="{PAPER}"/>'
    for row, column, text, styles in runs(screen):
        left, top = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
        if REVERSED in styles:
            yield f'<rect x="{left}" y="{top}" width="{len(text) * CELL_WIDTH}" height="{CELL_HEIGHT}" fill="{INK}"/>'
        ink = PAPER if REVERSED in styles else DIM_INK if DIM in styles else INK
        weight = ' font-weight="bold"' if BOLD in styles else ""
        # Each word is placed by itself, so that the columns hold in any font.
        for word in re.finditer(r"\S+", text):
            x = left + word.start() * CELL_WIDTH
            yield f'<text x="{x}" y="{top + 15}" fill="{ink}"{weight}>{escape(word[0])}</text>'
    yield "</svg>"


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        lines = list(draw(capture(os.path.abspath(sys.argv[1]), scratch)))
    Path(sys.argv[2]).write_text("\n".join(lines) + "\n", encoding="utf-8")
