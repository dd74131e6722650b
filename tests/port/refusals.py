# SPDX-License-Identifier: GPL-2.0
"""Code that must not be converted. The message must name the line that ends in "// here"."""

# Each is added to this, which converts.
PRELUDE = """\
#include <linux/workqueue.h>
struct thing {
\tint number;
\tstruct work_struct work;
\tstruct delayed_work dwork;
\tstruct workqueue_struct *queue;
};
static void handler(struct work_struct *work) { }
static void start(struct thing *t)
{
\tt->queue = alloc_workqueue("thing", 0, 0);
\tINIT_WORK(&t->work, handler);
\tINIT_DELAYED_WORK(&t->dwork, handler);
\tqueue_work(t->queue, &t->work);
}
"""


def body(code: str) -> str:
    return f"static void f(struct thing *t, struct thing *u, long n)\n{{\n{code}\n}}\n"


# The cause, and the code.
UNSAFE = [
    ("reaches into a work item", body("del_timer(&t->dwork.timer); // here")),
    ("reaches into a work item", body("list_empty(&t->work.entry); // here")),
    ("reaches into a work item", body("container_of(n, struct thing, dwork.timer); // here")),
    ("into a macro", body("list_for_each_entry(t, &all, work.entry) // here\n\tn++;")),
    ("is copied", body("u->work = t->work; // here")),
    ("into memcpy()", body("memcpy(&u->work, &t->work, 32); // here")),
    ("with a fixed size", body("memset(&t->work, 0, 32); // here")),
    ("would change", body("n = sizeof(t->work); // here")),
    ("use of the type", body("n = sizeof(struct work_struct); // here")),
    ("cast to another type", body("n = (long)t->queue; // here")),
    ("cannot tell where", body("flush_work((struct work_struct *)n); // here")),
    ("other than by calling it", body("later(destroy_workqueue); // here")),
    ("control buffer", body("t = (struct thing *)skb->cb; // here")),
    ("would grow", body("BUILD_BUG_ON(sizeof(*t) > 256); // here")),
    ("would grow", body("BUILD_BUG_ON(sizeof(*t) % 128); // here")),
    ("would grow", body("BUILD_BUG_ON(offsetof(struct thing, queue) % 64); // here")),
    ("cannot parse", body("ODD(int, x) y z;\nflush_work(&t->work); // here")),
    ("cannot parse", body("ODD(int, x) y z;\npoke(&t->work); // here")),
    ("cannot parse", body("#ifdef A\nif (n)\n#else\nif (work_pending(&t->work)) // here\n#endif\n"
                          "\tn++;")),
    ("cannot parse", "#define KICK(t, x) schedule_work(&t->x ## work) ( // here\n"),
    ("cannot tell where", "#define KICK(t, x) schedule_work(&t->x) // here\n"),
    ("cannot parse", body("void *v __cleanup(destroy_workqueue) = NULL; // here")),
    ("would miss the converted", body("schedule_work(&t->work);\nflush_scheduled_work(); // here")),
    ("would miss the converted",
     body("schedule_work(&t->work);\nflush_workqueue(system_wq); // here")),
    ("would miss the converted", "static void wait_for(struct workqueue_struct *queue)\n{\n"
                                 "\tflush_workqueue(queue); // here\n}\n"
     + body("schedule_work(&t->work);\nwait_for(system_wq);")),
    ("thread alike", body("n = current->flags & PF_WQ_WORKER; // here")),
    ("thread alike", body("if (current_work() != NULL) // here\n\tn++;")),
    ("GPL-compatible", 'MODULE_LICENSE("Proprietary"); // here\n'),
    ("redefines", "#define schedule_work(w) queue_work(mine, w) // here\n"),
    ("control buffer", "static struct thing *of(struct sk_buff *skb)\n{\n"
                       "\treturn (void *)skb->cb; // here\n}\n"),
    ("bare number", body('u->queue = alloc_workqueue("u", 2, 0); // here')),
    ("more than once", body('u->queue = alloc_workqueue("u", flags(), 0); // here')),
    ("a directive divides", body('u->queue = alloc_workqueue("u", // here\n#ifdef A\nWQ_UNBOUND |\n'
                                 "#endif\n0, 0);")),
    ("only as a statement", body("n = enable_and_queue_work(t->queue, &t->work); // here")),
    ("cannot simply be removed", body("if (n)\n\tdestroy_work_on_stack(&t->work); // here")),
    ("not initialised just before", body("queue_work(system_bh_wq, &t->work); // here")),
    ("would miss that one", body("INIT_WORK(&t->work, handler);\n"
                                 "queue_work(system_bh_wq, &t->work); // here\n"
                                 "cancel_work_sync(&u->work);")),
    ("would miss that one", body("INIT_WORK(&t->work, handler);\n"
                                 "queue_work(system_bh_wq, &t->work); // here\n"
                                 "devm_work_autocancel(dev, &u->work, handler);")),
    ("just before queue_work() at thing.c:14", body("INIT_WORK(&t->work, handler);\n"
                                                    "queue_work(system_bh_wq, &t->work); // here")),
    ("void function", body("return flush_workqueue(t->queue); // here")),
    ("parameter 'task'", "#define STOP(task) cancel_delayed_work(&(task)->dwork) // here\n"),
    ("arm it for another CPU", body("schedule_delayed_work_on(n, &t->dwork, HZ); // here")
     + "static void again(struct work_struct *work) { f(0, 0, 1); }\n"
     + "static void g(struct thing *t) { INIT_DELAYED_WORK(&t->dwork, again); }\n"),
]

# With these, everything in the prelude has to stay.
BOUND = [
    ("BH work", body('u->queue = alloc_workqueue("u", WQ_BH, 0); // here')),
    ("RCU work", body("queue_rcu_work(t->queue, &rcu); // here")),
    ("deferrable work", body("INIT_DEFERRABLE_WORK(&t->dwork, handler); // here")),
    ("declared outside", body("queue_work(kernels_queue, &t->work); // here")),
    ("declared outside", "static void f(struct thing *t, struct foreign *u)\n{\n"
                         "\tqueue_work(t->queue, &u->work); // here\n}\n"),
    ("declared outside", "static void f(struct foreign *u)\n{\n"
                         "\tflush_workqueue(u->thing->queue); // here\n}\n"),
    ("defined outside", "extern struct workqueue_struct *theirs; // here\n"
     + body("queue_work(theirs, &t->work);")),
    ("passed to kblockd_schedule_work()", body("kblockd_schedule_work(&t->work); // here")),
    ("passed to kblockd_schedule_work()",
     body("INIT_WORK(&t->work, handler);\nkblockd_schedule_work(&t->work); // here")),
    ("stored in", "static void f(struct thing *t, struct foreign *u)\n{\n"
                  "\tu->queue = t->queue; // here\n}\n"),
    ("stored in", "static struct foreign_ops ops = { .run = handler }; // here\n"),
    ("is exported", "struct workqueue_struct *shared;\nEXPORT_SYMBOL(shared); // here\n"
     + body("shared = t->queue;")),
    ("declared outside", "static struct workqueue_struct *one, *other;\n"
     + body("one = t->queue;\nother = kernels_queue; // here")),
]
