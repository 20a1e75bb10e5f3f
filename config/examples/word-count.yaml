# Gives each word's count so far, once for each time that it occurs.
name: word-count
partitions: 4

streams:
  lines: { topic: lines, format: text }
  words: { key: . } # The whole value is the new key, so Potok repartitions this stream.
  counts: { topic: word-counts, format: text }

computations:
  split: { function: split_words, input: lines }
  count: { function: count_words, input: words }
