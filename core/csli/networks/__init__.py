"""DINOv2, SAM 2.1 and DETR on onnxruntime."""

import os

# Both libraries read these once, on import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# It would print each retry over our progress bar; a failure gets one line of ours.
os.environ.setdefault("HF_HUB_VERBOSITY", "error")
os.environ.setdefault("HF_HUB_DISABLE_SYMLINKS_WARNING", "1")
# A plain download reports on the calling thread, so that it can be cancelled.
os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
