"""`erase`: removes episodes for good from every store, with all that came from them.

The log records what is to go, so that a crash cannot leave it half done for good.
"""

from stillhouse.erasure.erasing import Erasure, erase
from stillhouse.erasure.scrubbing import finish_erasure

__all__ = ["Erasure", "erase", "finish_erasure"]
