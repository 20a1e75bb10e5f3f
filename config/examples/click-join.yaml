# Tells for each shown advertisement whether it was clicked within 30 seconds.
name: click-join
partitions: 4

streams:
  shows: { topic: shows, format: json, key: id, event_time: at, disorder: 5s }
  clicks: { topic: clicks, format: json, key: id, event_time: at, disorder: 5s }
  attributions: { topic: attributions, format: json }

computations:
  join:
    function: click_join
    inputs: { show: shows, click: clicks }
    dynamic: { wait: 30s }
