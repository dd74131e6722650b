/* SPDX-License-Identifier: GPL-2.0 */
/* The module itself, devices and tracepoints. */
#ifndef SIM_KERNEL_MODULE_H
#define SIM_KERNEL_MODULE_H

#define LINUX_VERSION_MAJOR		6
#define LINUX_VERSION_PATCHLEVEL	13
#define KBUILD_MODNAME			"kpool"

extern int sim_module_users;
extern int (*const sim_module_init)(void);
extern void (*const sim_module_exit)(void);

#define module_init(function)		int (*const sim_module_init)(void) = function
#define module_exit(function)		void (*const sim_module_exit)(void) = function
#define __module_get(module)		((void)sim_module_users++)
#define module_put(module)		((void)sim_module_users--)
#define EXPORT_SYMBOL_GPL(symbol)
#define MODULE_DESCRIPTION(text)
#define MODULE_LICENSE(text)
#define MODULE_VERSION(text)

/* It manages one resource. */
struct device {
	void (*release)(void *data);
	void *data;
};

static inline int devm_add_action_or_reset(struct device *device, void (*release)(void *data),
					   void *data)
{
	*device = (struct device){ release, data };
	return 0;
}

/* Event NAME calls program_NAME(), if the program has one. */
#define TP_PROTO(...)			(__VA_ARGS__)
#define TP_ARGS(...)			(__VA_ARGS__)
#define DECLARE_EVENT_CLASS(...)
#define TRACE_DEFINE_ENUM(value)
#define TRACE_EVENT(name, prototype, arguments, ...)	DEFINE_EVENT(, name, prototype, arguments)
#define DEFINE_EVENT(class, name, prototype, arguments)		\
	__weak void program_##name prototype;			\
	static inline bool trace_##name##_enabled(void)		\
	{							\
		return true;					\
	}							\
	static inline void trace_##name prototype		\
	{							\
		if (program_##name)				\
			program_##name arguments;		\
	}

#endif /* SIM_KERNEL_MODULE_H */
