"""Writing the regions of many pictures as 16-bit PNG files."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from csli.io.formats.writing import unique_stems
from csli.sources.regions.segmenter import RegionFinder
from csli.sources.regions.settings import RegionSettings
from csli.utils.errors import PictureError
from csli.utils.outputs import PictureResults
from csli.utils.progress import Progress, silent, track
from csli.workflows.batch.report import BatchReport
from csli.workflows.batch.to_coco import named_pictures


def write_regions(
    finder: RegionFinder,
    inputs: Sequence[Path | str],
    out: Path | str,
    settings: RegionSettings | None = None,
    progress: Progress = silent,
) -> BatchReport:
    """Write each picture's regions as a 16-bit `<stem>.png`. A bad picture does not stop the rest.

    Parameters
    ----------
    finder : RegionFinder
    inputs : sequence of path
        Pictures and folders.
    out : path
        A folder.
    settings : RegionSettings, optional
    progress : callable, optional
        Called with what is being done and the fraction finished.

    Returns
    -------
    BatchReport

    Examples
    --------
    >>> csli.write_regions(csli.RegionFinder(), ["photos/2 cat.png"], "regions").pictures
    1
    """
    pictures, report = named_pictures(inputs), BatchReport()
    targets = [f"{stem}.png" for stem in unique_stems(list(pictures))]
    results = PictureResults(Path(out), "regions")
    results.prepare(targets, pictures.values())
    for path, target in zip(
        track([*pictures.values()], "Finding regions", progress), targets, strict=True
    ):
        try:
            numbers = finder.find(path, settings, progress)
        except PictureError as error:
            report.failures.append(str(error))
            continue
        with results.writing(target) as file:
            Image.fromarray(numbers).save(file, "PNG")
        report.pictures += 1
        report.objects += int(numbers.max())
    return report
