"""The reader of data files, and the data sets that come with the package.

`read.read_training` and `read.read_for` are the way in, and give a `dataset.Dataset`.
First `load` takes each file through these stages, and stacks the results as one `table.Table`:

1. `source`: a file, a pipe or a bundled set becomes chunks of UTF-8 lines.
2. `forms`: logs, keyed lines, ARFF, libsvm and workbooks become delimited lines.
3. `layout` and `header`: the first chunk shows the delimiter, the names and the number styles.
4. `rows`: the compiled `_scan` turns lines into `cells`, and `skips` counts those left out.
   NumPy's files come straight here, through `arrays`.

Then `read` gives each column its part:

5. `columns` and `clocks` choose the features for training; `matching` finds those of a model.
6. `labels` finds each row's class.
7. `features` builds the matrix.

The stages share `options`, `spelling`, `records` and `values`. Apart from the reader stand
`split` and `windows`, which cut a data set up; `bundled`, `blobs`, `fetch` and `write`, which
supply one; and `printed` and `recordings`, which capture one from a serial port.
"""
