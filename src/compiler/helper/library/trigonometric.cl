// Circular functions and their inverses. An angle is r plus n quarter turns, with |r| near or
// below pi / 4. n travels as `turns`: the sum ROUNDER + n.

// The driver takes larger angles, which need more digits of pi.
#define ANGLE_LIMIT PICK(0x1p20f, 0x1p40)

/// Gives r and the turns of a >= 0.
HELPER(split_angle, (a, *turns), {
  *turns = a * PICK(M_2_PI_F, M_2_PI) + ROUNDER;
  const real n = *turns - ROUNDER;
  const real lowest = PICK(-0x1.ee59dap-50f, -0x1.f1976b7ed8fbcp-110);
  return fma(n, -lowest, fma(n, -HALF_PI_LOW, fma(n, -HALF_PI, a)));
})

/// The same for the angle pi a.
HELPER(split_half_turns, (a, *turns), {
  const real quarters = 2 * (a - 2 * floor(0.5f * a));
  *turns = quarters + ROUNDER;
  const real f = quarters - (*turns - ROUNDER);
  return fma(f, HALF_PI, f * HALF_PI_LOW);
})

/// r + r z P(z), with z = r^2, for |r| <= 0.83 and 0.786. Errors 2^-27.3 and 2^-57.9.
HELPER(small_sin, (r), {
  const real z = r * r;
  const real p = PICK(POLY3(z, -0.166666493f, 0.00833184645f, -0.000194750071f),
                      POLY6(z, -0.1666666666666663, 0.008333333333321891, -0.00019841269829426375,
                            2.7557313569152364e-06, -2.5050740057088952e-08,
                            1.5895802923912828e-10));
  return p * (r * z) + r;
})

/// 1 + z (-1/2 + z P(z)) on the same ranges. Errors 2^-32.1 and 2^-63.8.
HELPER(small_cos, (r), {
  const real z = r * r;
  const real p = PICK(POLY3(z, 0.0416666381f, -0.00138869532f, 2.4392597e-05f),
                      POLY6(z, 0.04166666666666659, -0.0013888888888872327, 2.480158728844595e-05,
                            -2.755731407242063e-07, 2.087568737735183e-09,
                            -1.1357882441071445e-11));
  return (p * z - 0.5f) * z + 1;
})

HELPER(sin_of_split, (r, turns), {
  const real s = small_sin(r), c = small_cos(r);
  return flip_sign(BITS(turns) & 1 ? c : s, FROM_BITS(BITS(turns) << PICK(30, 62)));
})

HELPER(cos_of_split, (r, turns), { return sin_of_split(r, FROM_BITS(BITS(turns) + 1)); })

// The common path comes before the branch, so that sin and cos of one angle share it.
FUNCTION(sin, (x), {
  real turns;
  const real r = split_angle(fabs(x), &turns), result = flip_sign(sin_of_split(r, turns), x);
  if (RARE(fabs(x) > ANGLE_LIMIT)) return sin(x);
  return result;
})

FUNCTION(cos, (x), {
  real turns;
  const real r = split_angle(fabs(x), &turns), result = cos_of_split(r, turns);
  if (RARE(fabs(x) > ANGLE_LIMIT)) return cos(x);
  return result;
})

FUNCTION(sincos, (x, *cosine), {
  *cosine = clyoke_cos(x);
  return clyoke_sin(x);
})

FUNCTION(tan, (x), {
  real turns;
  const real r = split_angle(fabs(x), &turns), s = small_sin(r), c = small_cos(r);
  const bool odd = BITS(turns) & 1;
  if (RARE(fabs(x) > ANGLE_LIMIT)) return tan(x);
  return flip_sign((odd ? -c : s) / (odd ? s : c), x);
})

// Adding 0 turns -0 into the +0 that OpenCL prescribes.
FUNCTION(sinpi, (x), {
  real turns;
  const real r = split_half_turns(fabs(x), &turns);
  return flip_sign(sin_of_split(r, turns) + 0, x);
})

FUNCTION(cospi, (x), {
  real turns;
  const real r = split_half_turns(fabs(x), &turns);
  return cos_of_split(r, turns) + 0;
})

/// atan t = t + t z P(z), with z = t^2 <= 1. Errors 2^-25.8 and 2^-57.6.
HELPER(small_atan, (t), {
  const real z = t * t;
  const real p = PICK(
      POLY7(z, 0.199937657f, -0.142109931f, 0.10665755f, -0.0755167827f, 0.0432055183f,
            -0.0163640287f, 0.00291971932f) * z - 0.333331525f,
      POLY20(z, -0.33333333333333065, 0.19999999999951062, -0.14285714282555984,
             0.11111111006540625, -0.0909090699536702, 0.07692279758535392, -0.06666403448723382,
             0.05880524428025109, -0.05253504309251406, 0.047222761530004854,
             -0.042190631829489615, 0.036639637290042465, -0.029900367947618318,
             0.021980684585933944, -0.013896730625064198, 0.007193851413193553,
             -0.0028835802779248625, 0.0008308576377279459, -0.0001520619298168215,
             1.3215312246040774e-05));
  return p * (t * z) + t;
})

/// pi / 2 - angle.
HELPER(complement, (angle), { return (HALF_PI_LOW - angle) + HALF_PI; })

FUNCTION(atan, (x), {
  const real a = fabs(x), inverse = 1 / a, angle = small_atan(a > 1 ? inverse : a);
  const real steep = complement(angle);
  return flip_sign(a > 1 ? steep : angle, x);
})

FUNCTION(atan2, (y, x), {
  const real rise = fabs(y), run = fabs(x);
  const bool steep = rise > run, left = BITS(x) & SIGN_BIT;
  const real ratio = (steep ? run : rise) / (steep ? rise : run);
  // Two zeros or two infinities have no ratio.
  const real diagonal = rise == 0 ? 0 : 1, angle = small_atan(rise == run ? diagonal : ratio);
  const real quarters = steep ? 1 : left ? 2 : 0;
  const real offset = fma(quarters, HALF_PI_LOW, steep != left ? -angle : angle);
  return flip_sign(fma(quarters, HALF_PI, offset), y);
})

/// asin a for a <= 1/2, and otherwise acos(a) / 2, which is the asin of s = sqrt((1 - a) / 2).
/// asin s = s + s z P(z), with z = s^2 <= 1/4. Errors 2^-27.6 and 2^-55.9.
HELPER(folded_asin, (a), {
  const real square = a * a, folded = 0.5f - 0.5f * a, root = sqrt(folded);
  const real z = a > 0.5f ? folded : square, s = a > 0.5f ? root : a;
  const real p = PICK(
      POLY5(z, 0.166667521f, 0.0749531239f, 0.0454686135f, 0.0241878312f, 0.0421527512f),
      POLY12(z, 0.16666666666665406, 0.07500000000337519, 0.044642856828063474,
             0.030381959144231446, 0.022371757930323533, 0.017359706038094752,
             0.013885226557618677, 0.01216925260988975, 0.006527854664886605, 0.01952847696918586,
             -0.01622444059616084, 0.031912320186195664));
  return p * (s * z) + s;
})

FUNCTION(asin, (x), {
  const real angle = folded_asin(fabs(x)), unfolded = complement(2 * angle);
  return flip_sign(fabs(x) > 0.5f ? unfolded : angle, x);
})

FUNCTION(acos, (x), {
  const real angle = flip_sign(folded_asin(fabs(x)), x), twice = 2 * angle;
  const real quarters = x > 0.5f ? 0 : x < -0.5f ? 2 : 1;
  return fma(quarters, HALF_PI, fma(quarters, HALF_PI_LOW, fabs(x) > 0.5f ? twice : -angle));
})
