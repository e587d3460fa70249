import logging

logging.getLogger("muster").addHandler(logging.NullHandler())  # The tests cause many warnings on purpose.
