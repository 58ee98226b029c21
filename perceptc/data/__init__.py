"""The reader of data files, and the data sets that come with the package.

`read.read_training` and `read.read_for` are the way in, and give a `dataset.Dataset`.

1. `sources` lists the files, looking into folders and zip archives.
2. `formats` turns the bytes of each into `cells`, and `load` stacks them as one `table.Table`.
3. `infer` says what the cells mean: the label, the features and the recordings.

Where a file has two plausible readings, the reader stops and names the one of `options` that
settles it. `split`, `windows` and `write` cut up or save a data set, and `sets` supplies some.
"""
