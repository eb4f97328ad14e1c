// The steps until a point's orbit leaves the circle of radius 2.
kernel void mandel(global const float* re, global const float* im, global int* out, int most) {
  size_t i = get_global_id(0);
  float c_re = re[i], c_im = im[i], x = 0, y = 0;
  int taken = 0;
  for (; taken < most && x * x + y * y < 4.0f; taken++) {
    float next_x = x * x - y * y + c_re;
    y = 2.0f * x * y + c_im;
    x = next_x;
  }
  out[i] = taken;
}
