"""The rules of the protocol. All of it runs on the engine's thread, unless it says that any thread may call it."""
