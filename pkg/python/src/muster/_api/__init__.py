"""The public classes of `muster.aio`. They run on their caller's thread, and the blocking ones are made from them."""
