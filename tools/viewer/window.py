"""The window, and what keys and the mouse do in it."""

import math
import os
from typing import Self

import pygame

from ...arena.errors import UserError
from ...arena.panda.drawing.pandas import Pose, panda
from .screen import Drawn, draw_help, draw_screen
from .show import Show

FRAMES_PER_SECOND = 60
_SMALLEST = (480, 400)
_REWIND_SPEED = 3
# Playing new decisions may take this long in a frame, so that a slow game leaves keys working.
_PATIENCE_SECONDS = 0.03
_LONGEST_FRAME_SECONDS = 0.1
_REPEAT_AFTER_SECONDS = 0.35
_STEP_KEYS = {pygame.K_COMMA: -1, pygame.K_LEFT: -1, pygame.K_PERIOD: 1, pygame.K_RIGHT: 1}


def require_display() -> None:
    # Left to itself, SDL settles for a driver that shows nothing.
    try:
        pygame.display.init()
        unseen = pygame.display.get_driver() in ("offscreen", "dummy", "evdev")
    except pygame.error:
        unseen = True
    else:
        unseen &= not os.environ.get("SDL_VIDEODRIVER")
    if unseen:
        pygame.display.quit()
        raise UserError(
            "There is no display to open a window on. Without one, `tutelage watch` can write "
            "a GIF: add --record FILE.gif."
        )


class Window:
    def __init__(self, show: Show) -> None:
        require_display()
        self.show = show
        self.helping = False
        self.closed = False
        wanted = {1: (1200, 860), 2: (1300, 760), 3: (1440, 760)}.get(len(show.reels), (1440, 1000))
        desktop = pygame.display.get_desktop_sizes()[0]
        size = [min(want, int(room * 0.9)) for want, room in zip(wanted, desktop, strict=True)]
        if pygame.display.get_driver() == "x11":
            # Frames are drawn in memory. A detour through software OpenGL doubles their cost.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        title = f"Tutelage: {', '.join(reel.name for reel in show.reels)}"
        self._window = pygame.Window(title, size, resizable=True)
        self._window.minimum_size = _SMALLEST
        self._window.set_icon(panda(Pose.STAND, 1.0, hat=True).image)
        pygame.key.stop_text_input()  # or holding a letter offers accents on macOS
        self._clock = pygame.Clock()
        self._drawn = Drawn(pygame.Rect(), False)
        self._held: dict[int, float] = {}  # the viewer's keys, and for how many seconds
        self._dragging = False
        self._goal: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._window.destroy()
        pygame.display.quit()

    def frame(self) -> bool:
        """Wait for the next frame and show it. Returns False once there is no more to show."""
        seconds = min(self._clock.tick(FRAMES_PER_SECOND) / 1000, _LONGEST_FRAME_SECONDS)
        for event in pygame.event.get():
            self._handle(event)
        self._move(seconds)
        surface = self._window.get_surface()
        self._drawn = draw_screen(surface, self.show, interactive=True)
        if self.helping:
            draw_help(surface, self.show)
        self._window.flip()
        return not (self.closed or self.show.over)

    def _move(self, seconds: float) -> None:
        show = self.show
        for key in self._held:
            self._held[key] += seconds
        repeating = [key for key, held in self._held.items() if held > _REPEAT_AFTER_SECONDS]
        decisions = seconds * show.pace * show.speed
        if pygame.K_BACKSPACE in self._held:
            self._goal = show.playhead - _REWIND_SPEED * decisions
        elif way := sum(_STEP_KEYS.get(key, 0) for key in repeating):
            self._goal = show.playhead + way * decisions
        if self._goal is not None:
            if show.seek(self._goal, _PATIENCE_SECONDS) and not self._dragging:
                self._goal = None
        elif not self.helping:
            show.play(seconds, _PATIENCE_SECONDS)

    def _handle(self, event: pygame.Event) -> None:
        keyboard, timeline = self.show.keyboard, self._drawn.timeline
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self.closed = True
        elif event.type == pygame.KEYDOWN and event.key not in self._held:
            self._held[event.key] = 0.0
            if keyboard and keyboard.press(event.key):
                self._held[event.key] = -math.inf  # the game's key, which steps nothing
                self.helping = False
                self.show.take_over()
            else:
                self._command(event.key, event.unicode)
        elif event.type == pygame.KEYUP:
            self._held.pop(event.key, None)
            if keyboard:
                keyboard.release(event.key)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._dragging = timeline.collidepoint(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP:
            self._dragging = False
        if self._dragging and event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEMOTION):
            self._wind_to(round((event.pos[0] - timeline.left) / timeline.width * self.show.length))

    def _wind_to(self, index: int) -> None:
        # Winding on must not play a human's game for them.
        self._goal = min(index, self.show.human.last) if self.show.human else index

    def _command(self, key: int, letter: str) -> None:
        show = self.show
        if key == pygame.K_ESCAPE:
            self.closed, self.helping = not self.helping, False
        elif key in (pygame.K_h, pygame.K_F1) or letter == "?":
            self.helping = not self.helping
        elif key == pygame.K_SPACE:
            show.paused = not show.paused
        elif key in _STEP_KEYS:
            show.paused = True
            self._goal = (show.index if self._goal is None else self._goal) + _STEP_KEYS[key]
        elif letter in ("+", "=", "-"):
            show.change_speed(-1 if letter == "-" else 1)
        elif key in (pygame.K_n, pygame.K_r):
            self._goal = None
            (show.next_seed if key == pygame.K_n else show.restart)()
        elif key == pygame.K_v:
            show.sensed = show.is_arena and not show.sensed
        elif key == pygame.K_g:
            show.ghosts = not show.ghosts
        elif key == pygame.K_z:
            show.follow = not self._drawn.followed
