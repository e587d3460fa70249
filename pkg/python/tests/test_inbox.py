import muster
from tests.mesh import PATIENCE, MeshTest, in_thread
from tests.proxy import Exchange


class Inbox(MeshTest):
    def test_question_gets_its_reply_and_leaves_no_mail_behind(self) -> None:
        alice, bob = self.client.open(self.name), self.rival()
        asking = in_thread(lambda: alice.ask(bob.agent, "ping"))
        letter = bob.receive(wait=PATIENCE)
        self.assertEqual((letter["from"], letter["text"]), (alice.agent, "ping"))
        bob.reply(letter["id"], "pong")
        reply = asking.result(PATIENCE)
        self.assertEqual(reply and reply["text"], "pong")
        self.assertRaises(muster.Conflict, bob.reply, letter["id"], "again")
        self.assertEqual(alice.call("agent.inbox.show", {"message": letter["id"]})["reply"]["state"], "closed")

    def test_question_that_is_closed_unanswered_gives_none(self) -> None:
        alice, bob = self.client.open(self.name), self.rival()
        asking = in_thread(lambda: alice.ask(bob.agent, "ping"))
        bob.close_message(bob.receive(wait=PATIENCE)["id"])
        self.assertIsNone(asking.result(PATIENCE))
        self.assertRaises(TimeoutError, alice.ask, bob.agent, "anyone?", wait=0.05)

    def test_messages_come_once_and_in_order_through_lost_replies(self) -> None:
        session = self.client.open(self.name)
        for ending in ("/send", "/receive", "/accept"):
            self.proxy.once(ending, Exchange.forward)
        self.client.send(self.name, "one", fyi=True)
        self.rival().send(self.name, "two", deadline=60)
        for text in ("one", "two"):
            letter = session.receive(wait=PATIENCE)
            self.assertEqual(letter["text"], text)
            session.accept(letter["id"])
        self.assertRaises(TimeoutError, session.receive, wait=0)
