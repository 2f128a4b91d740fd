# A 7-joint arm with the dimensions of a KUKA LBR iiwa 14 and a suction cup.
format: 1
urdf: iiwa14.urdf
cup_length: 0.05
