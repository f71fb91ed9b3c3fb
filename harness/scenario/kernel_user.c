#include "scenario/kernel_user.h"

bool kernel_users_have_module(const char *name)
{
	for_each_kernel_user(user) {
		for_each_user_module(module, user)
			if (!strncmp(name, module->name, strcspn(module->name, "_") + 1))
				return true;
	}
	return false;
}

bool kernel_users_have_op(const struct op *op)
{
	for_each_kernel_user(user) {
		if (op->requires & user->capability)
			return true;
	}
	return false;
}
