/* Making one file like another. Each function returns false, with errno set, on failure. */
#pragma once

#include <stdbool.h>

/* Copies the bytes of a file, leaving its holes unwritten, or the files of a folder. `to` is empty. */
bool ts_copy_contents(int from, int to);

/* Lets no one at the open file or folder `to` who cannot get at `from`, if that exists: copies the owner and the group
 * where that is allowed, the access list and the mode. The owner also gets `extra_mode`. */
bool ts_copy_permissions(const char *from, int to, unsigned extra_mode);
