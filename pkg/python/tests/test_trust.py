import unittest
from unittest import mock

from muster import LeaseLost, MusterError
from muster._clock import Moment
from muster._core.trust import Trust
from muster._latch import Latch


class TrustOnInjectedClocks(unittest.TestCase):
    def setUp(self) -> None:
        self.clocks = self.enterContext(mock.patch("muster._clock.time"))
        self.set_clocks(0)
        self.trust = Trust(Moment.after(), grace=10, lifetime=100)
        self.lost: Latch[MusterError] = Latch(self.trust.look)
        self.assertTrue(self.trust.hold(self.lost, LeaseLost))

    def set_clocks(self, monotonic: float, wall: float | None = None) -> None:
        self.clocks.monotonic.return_value = monotonic
        self.clocks.time.return_value = monotonic if wall is None else wall

    def assert_lapses_at(self, seconds: float) -> None:
        self.set_clocks(seconds - 0.01)
        self.assertFalse(self.lost.is_set())
        self.set_clocks(seconds)
        self.assertTrue(self.lost.is_set())

    def test_it_lasts_nine_tenths_of_the_grace_from_the_send(self) -> None:
        self.set_clocks(8)
        self.trust.extend(Moment(3, 3))
        self.assert_lapses_at(12)

    def test_it_ends_a_margin_before_the_lifetime(self) -> None:
        for second in range(98):
            self.set_clocks(second)
            self.trust.extend(Moment.after())
        self.assert_lapses_at(99)

    def test_wall_clock_that_is_set_back_does_not_lengthen_it(self) -> None:
        self.set_clocks(9, wall=-1000)
        self.assertTrue(self.lost.is_set())

    def test_lapse_that_nobody_saw_is_not_undone_by_a_later_beat(self) -> None:
        self.set_clocks(9.5)
        self.assertFalse(self.trust.until.left())
        self.trust.extend(Moment(9.4, 9.4))
        self.assertTrue(self.lost.is_set())
        self.assertTrue(self.trust.hold(Latch(), LeaseLost))
