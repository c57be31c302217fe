"""The baseline for video: MediaPipe Pose with segmentation on every frame. It prints the loop's seconds.

MediaPipe 0.10.21 needs an environment of its own, so this file imports nothing of the project's.
"""

import sys
import time

import cv2
import mediapipe

if __name__ == "__main__":
    with mediapipe.solutions.pose.Pose(enable_segmentation=True) as pose:
        capture = cv2.VideoCapture(sys.argv[1])
        pose.process(capture.read()[1])
        started = time.perf_counter()
        while (frame := capture.read()[1]) is not None:
            pose.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        print(time.perf_counter() - started)
