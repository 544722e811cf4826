/* Linked into the command under ThreadSanitizer. Its runtime makes a thread's record of pending signals at the first
 * call that may block, and loses a signal that arrives meanwhile. So that call is made before there are any handlers.
 */
#include <poll.h>
#include <stddef.h>

__attribute__((constructor)) static void block_once(void)
{
    (void)poll(NULL, 0, 0);
}
