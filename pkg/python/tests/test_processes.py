import signal
import subprocess
import textwrap

from tests.mesh import BRISK, PATIENCE, MeshTest, eventually


class Processes(MeshTest):
    def start(self, source: str) -> "subprocess.Popen[str]":
        return self.start_program(textwrap.dedent(source))

    def output(self, program: "subprocess.Popen[str]") -> str:
        output, errors = program.communicate("\n", PATIENCE)
        self.assertEqual(program.returncode, 0, errors)
        return output.strip()

    def test_ctrl_c_withdraws_a_wait_while_the_session_lives_on(self) -> None:
        held = self.rival().lease(self.name)
        program = self.start("""
            with muster.Client() as client, client.open(NAME) as session:
                try:
                    session.lease(NAME, wait=None)
                except KeyboardInterrupt:
                    input()
                    print(session.ended.is_set())
        """)
        eventually(lambda: self.proxy.saw("/acquire"))
        program.send_signal(signal.SIGINT)
        eventually(lambda: self.proxy.saw("/cancel"))
        held.release()
        self.rival().lease(self.name, wait=PATIENCE)
        self.assertEqual(self.output(program), "False")

    def test_signal_handler_can_retire_a_worker(self) -> None:
        program = self.start("""
            with muster.Client() as client, client.open(NAME) as session:
                signal.signal(signal.SIGTERM, lambda *_: session.retire())
                session.work(NAME, lambda attempt: (attempt.lost.wait(), attempt.check()))
        """)
        item = self.add()
        eventually(lambda: self.proxy.saw("/watch"))
        program.terminate()
        self.output(program)
        self.assertEqual((self.outcomes(item), self.last_session()["reason"]), (["released"], "signed_out"))

    def test_call_that_holds_the_gil_past_the_grace_loses_the_lease_at_the_first_look(self) -> None:
        program = self.start(f"""
            import ctypes
            with muster.Client() as client, client.open(NAME, interval={BRISK}) as session:
                lease = session.lease(NAME)
                ctypes.PyDLL(None).usleep(session.info["grace_ms"] * 1000)
                print(lease.lost.cause.why)
        """)
        self.assertEqual(self.output(program), "lapsed")

    def test_fork_leaves_the_session_to_the_parent(self) -> None:
        program = self.start("""
            import os, sys
            with muster.Client() as client, client.open(NAME) as session, session.lease(NAME) as lease:
                if os.fork() == 0:
                    try:
                        lease.put(NAME, "child")
                    except muster.Closed as error:
                        print(error)
                    with muster.Client() as own:
                        own.call("query.status")
                    sys.exit(0)
                print(os.wait()[1], lease.put(NAME, "parent")["version"])
        """)
        self.assertRegex(self.output(program), r"make another after a fork\n0 1$")

    def test_unclosed_client_does_not_keep_the_process_alive(self) -> None:
        self.assertEqual(self.output(self.start("print(muster.Client().open(NAME).lease(NAME).slot)")), "None")

    def test_thread_goes_on_looking_names_up_after_the_main_one_has_ended(self) -> None:
        program = self.start("""
            import concurrent.futures.thread, os, threading
            client = muster.Client(os.environ["MUSTER_URL"].replace("127.0.0.1", "localhost"))
            def work():
                threading.main_thread().join()
                print(client.open(NAME).agent)
                client.close()
            threading.Thread(target=work).start()
        """)
        self.assertEqual(self.output(program), self.name)
