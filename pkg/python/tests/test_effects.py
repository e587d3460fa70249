from concurrent.futures import Future
from typing import Any
from unittest import mock

import muster
from tests.mesh import PATIENCE, MeshTest, in_thread
from tests.proxy import Exchange, in_turn


class Effects(MeshTest):
    def setUp(self) -> None:
        super().setUp()
        self.item = self.add()
        self.session = self.client.open(self.name)
        self.attempt = self.session.take(self.name)
        self.perform = mock.Mock(return_value="receipt")

    def states(self) -> list[str]:
        return [effect["state"] for effect in self.show(self.item)["effects"]]

    def leave_unknown(self) -> None:
        self.assertRaises(OSError, self.attempt.effect, "charge", mock.Mock(side_effect=OSError))
        self.assertEqual(self.states(), ["unknown"])

    def test_later_attempt_gets_the_receipt_and_does_not_act(self) -> None:
        self.assertEqual(self.attempt.effect("charge", self.perform), "receipt")
        self.attempt.fail("after the effect")
        self.assertEqual(self.session.take(self.name).effect("charge", self.perform), "receipt")
        self.perform.assert_called_once()

    def test_lost_replies_do_not_repeat_the_action(self) -> None:
        self.proxy.once("/begin", Exchange.forward)
        self.proxy.once("/settle", Exchange.forward)
        self.attempt.effect("charge", self.perform)
        self.perform.assert_called_once()
        self.assertEqual(self.states(), ["committed"])

    def test_unknown_effect_with_no_check_is_left_to_a_person(self) -> None:
        self.leave_unknown()
        with self.assertRaises(muster.Conflict) as caught:
            self.attempt.effect("charge", self.perform)
        self.assertEqual(caught.exception.effect and caught.exception.effect["key"], "charge")
        self.assertEqual(self.attempt.wait(effect=True)["waiting_for"], "effect")
        self.perform.assert_not_called()

    def test_check_that_finds_it_commits_it_without_acting(self) -> None:
        self.leave_unknown()
        self.assertEqual(self.attempt.effect("charge", self.perform, check=lambda: "found"), "found")
        self.assertEqual(self.states(), ["committed"])
        self.perform.assert_not_called()

    def test_check_that_does_not_find_it_lets_it_be_taken(self) -> None:
        self.leave_unknown()
        self.assertEqual(self.attempt.effect("charge", self.perform, check=lambda: None), "receipt")
        self.perform.assert_called_once()

    def test_check_that_cannot_tell_leaves_it_unknown(self) -> None:
        self.leave_unknown()
        for check, error in ((mock.Mock(side_effect=OSError), OSError), (mock.Mock(return_value=[]), TypeError)):
            self.assertRaises(error, self.attempt.effect, "charge", self.perform, check=check)
        self.assertEqual(self.states(), ["unknown"])
        self.perform.assert_not_called()

    def test_check_is_not_asked_about_another_effect(self) -> None:
        self.leave_unknown()
        check = mock.Mock(return_value=None)
        for key, intent in (("refund", ""), ("charge", "another sum")):
            self.assertRaises(muster.Conflict, self.attempt.effect, key, self.perform, check=check, intent=intent)
        check.assert_not_called()

    def test_two_threads_do_not_both_read_one_effect_back(self) -> None:
        self.leave_unknown()

        def check() -> None:
            second = in_thread(lambda: self.attempt.effect("charge", self.perform, check=lambda: None))
            self.assertIsInstance(second.exception(PATIENCE), muster.Conflict)

        self.attempt.effect("charge", self.perform, check=check)
        self.perform.assert_called_once()

    def test_action_that_did_not_start_is_absent(self) -> None:
        async def never_awaited() -> None: ...

        actions: list[Any] = [mock.Mock(side_effect=muster.NotStarted), never_awaited]
        for action in actions:
            self.assertRaises(muster.NotStarted, self.attempt.effect, "charge", action)
            self.assertEqual(self.states(), ["absent"])

    def test_action_or_check_that_cannot_be_called_begins_nothing(self) -> None:
        effect: Any = self.attempt.effect
        self.assertRaisesRegex(TypeError, "without calling it", effect, "charge", "its result")
        self.assertRaisesRegex(TypeError, r"perform\(\).*order", effect, "charge", lambda order: order)
        self.assertRaisesRegex(TypeError, r"check\(\)", effect, "charge", self.perform, check=lambda order: order)
        self.assertEqual(self.proxy.saw("/begin"), [])

    def test_action_that_has_only_been_started_is_not_committed(self) -> None:
        results: list[Any] = [Future(), (step for step in "ab")]
        for result in results:
            self.perform.return_value = result
            with self.assertRaisesRegex(TypeError, "wait for the action"):
                self.attempt.effect("charge", self.perform, check=lambda: None)
            self.assertEqual(self.states(), ["unknown"])

    def test_attempt_that_is_lost_while_it_asks_leave_does_not_act(self) -> None:
        self.proxy.once("/begin", in_turn(lambda _: self.session.retire(), Exchange.pass_on))
        self.assertRaises(muster.AttemptLost, self.attempt.effect, "charge", self.perform)
        self.assertEqual(self.states(), ["absent"])
        self.perform.assert_not_called()

    def test_long_receipt_is_cut_and_recorded(self) -> None:
        receipt = self.attempt.effect("charge", lambda: '"\x00é\udcff' * 5000)
        self.assertEqual(self.show(self.item)["effects"][0]["receipt"], receipt)
        self.assertTrue(receipt.endswith("…"))
