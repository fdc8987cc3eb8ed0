#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <wchar.h>

// Glibc declares this only under a feature macro, which cannot reach a module that Swift has already built.
int wcwidth(wchar_t);

// Swift imports no macro that calls another, and Swift 6 no mutable global.
static const int CURSES_BOLD = A_BOLD, CURSES_DIM = A_DIM, CURSES_REVERSE = A_REVERSE;
static inline WINDOW *curses_window(void) { return stdscr; }

// Its Swift type depends on whether ncurses was built with opaque windows.
typedef WINDOW *CursesWindow;
