import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { TestContext } from "node:test";

/** One connection through a proxy. */
interface Pair {
  client: Socket;
  server: Socket;
  /** Set once the server's bytes are thrown away. */
  deaf: boolean;
}

/** Stands between a client and a server on loopback, and breaks the way in chosen manners. */
export class Proxy {
  /** All that clients have sent. */
  sent = "";
  accepted = 0;
  /** What becomes of a new connection. */
  admits: "passing" | "refusing" | "holding" = "passing";
  /** Has the server seem to be one of a cluster. */
  inCluster = false;
  /** Sees what a client sends, and returns what the server gets. */
  relay: ((text: string) => string) | undefined;
  url = "";
  readonly #sockets = new Set<Socket>();
  readonly #pairs: Pair[] = [];
  readonly #held: (() => void)[] = [];
  #trap: { text: string; spring: (pair: Pair) => void } | undefined;

  static async start(t: TestContext, port: number): Promise<Proxy> {
    const proxy = new Proxy();
    const listener = createServer((client) => {
      proxy.#accept(client, port);
    });
    await once(listener.listen(0, "127.0.0.1"), "listening");
    proxy.url = `nats://127.0.0.1:${(listener.address() as AddressInfo).port}`;
    t.after(() => {
      proxy.cut();
      listener.close();
    });
    return proxy;
  }

  /** Closes every connection, and refuses new ones. */
  cut(): void {
    this.admits = "refusing";
    this.#sockets.forEach((socket) => socket.destroy());
  }

  /** Passes new connections again, and those that it was holding. */
  mend(): void {
    this.admits = "passing";
    for (const pass of this.#held.splice(0)) {
      pass();
    }
  }

  /** Has the present connections carry nothing more, without closing. */
  darken(): void {
    for (const { client, server } of this.#pairs) {
      client.pause();
      server.pause();
    }
  }

  /** Passes on the next request that has some text, but nothing more that the server says on its connection. */
  async loseReplyTo(text: string): Promise<void> {
    await new Promise<void>((resolve) => {
      const spring = (pair: Pair): void => {
        pair.deaf = true;
        resolve();
      };
      this.#trap = { text, spring };
    });
  }

  /** Returns the bodies of the requests whose subjects end so. */
  requests(ending: string): string[] {
    const all = this.sent.matchAll(/^PUB (\S+) .*\r\n(.*)\r$/gm);
    return [...all].filter(([, subject]) => subject?.endsWith(ending)).map(([, , body]) => body ?? "");
  }

  #accept(client: Socket, port: number): void {
    this.accepted++;
    this.#keep(client);
    const pass = (): void => {
      this.#join({ client, server: this.#keep(connect(port, "127.0.0.1")), deaf: false });
    };
    if (this.admits === "refusing") {
      client.destroy();
    } else if (this.admits === "holding") {
      this.#held.push(pass);
    } else {
      pass();
    }
  }

  #keep(socket: Socket): Socket {
    this.#sockets.add(socket);
    return socket.setNoDelay().on("error", () => socket.destroy());
  }

  #join(pair: Pair): void {
    const { client, server } = pair;
    this.#pairs.push(pair);
    client.on("close", () => server.destroy());
    server.on("close", () => client.destroy());
    client.on("data", (data) => {
      this.sent += data.toString();
      if (this.#trap && data.includes(this.#trap.text)) {
        this.#trap.spring(pair);
        this.#trap = undefined;
      }
      server.write(this.relay?.(data.toString()) ?? data);
    });
    server.on("data", (data) => {
      if (!pair.deaf) {
        client.write(this.inCluster ? data.toString().replace(/^INFO \{/m, 'INFO {"cluster":"c",') : data);
      }
    });
  }
}
