#pragma once

namespace clyoke::cli {

/// Closing a GPU takes its driver a tenth of a second, for which the process's parent would wait.
/// After this, Linux closes it in the background once the process has ended, where it can.
void close_gpus_in_background();

}  // namespace clyoke::cli
