# Folders to scan, from this file's own. `sks config` shows every setting.
scan_paths: [skills]
