"""WAV files. Samples of any depth become 16-bit counts, so that files of one sound agree."""

import soundfile

from perceptc.data.formats.arrays import from_signals
from perceptc.data.formats.opened import OpenFile
from perceptc.data.table import Table
from perceptc.errors import InputError


def read(file: OpenFile) -> Table:
    try:
        with soundfile.SoundFile(file.content()) as sound:
            samples = sound.read(sound.frames, "float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise InputError(f"Cannot read {file.source.name}: {error.error_string}") from error
    if sound.subtype != "PCM_16":
        file.skips.remarks.append(
            f"Scaled {file.source.name} from {sound.subtype} to 16-bit counts, in which full "
            "scale is 32,768. The device must scale its samples likewise."
        )
    table = from_signals(file, None, samples * 32768)
    table.files[0].rate = float(sound.samplerate)
    return table
