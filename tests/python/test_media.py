"""Video, volumes, arrays and the rarer images, each held to its own library."""

from media import conformance
from media.archives import Archives  # noqa: F401
from media.arrays import Hdf5Files, Volumes, ZarrStores  # noqa: F401
from media.clips import Clips  # noqa: F401
from media.images import Images  # noqa: F401

globals().update(conformance.cases())
