"""`erase`: removes something for good from every store, with all that came from it.

`naming` finds what the owner means, `reach` what has to go with it, and `scrubbing` takes that out.
The log records what is to go, so that a crash cannot leave it half done for good.
"""

from stillhouse.erasure.erasing import Erasure, erase
from stillhouse.erasure.scrubbing import finish_erasure

__all__ = ["Erasure", "erase", "finish_erasure"]
