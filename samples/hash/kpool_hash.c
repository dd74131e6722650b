// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/kpool_hash: each write is cut into blocks of 4096 bytes, which are
 * hashed in parallel. Reading the same open file gives their digests in order,
 * as a line of hex each.
 *
 * Each worker has a transform, and each open file a group, so that one user
 * neither waits for another's blocks nor cancels them.
 */
#include <crypto/hash.h>
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/kpool.h>
#include <linux/list.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#define BLOCK_BYTES	4096
/* The pool bounds the blocks in flight; this bounds the digests that a file keeps. */
#define MAX_UNREAD	4096
#define DELAY_STEP_MS	10

static char *algorithm = "sha256";
module_param(algorithm, charp, 0444);
MODULE_PARM_DESC(algorithm, "Name of the hash in the crypto API");

static unsigned int delay_ms;
module_param(delay_ms, uint, 0644);
MODULE_PARM_DESC(delay_ms, "Extra time that each block takes");

/* From its submit until the group is seen empty, all but the node are the task's. */
struct hash_block {
	struct kpool_task task;
	struct list_head node;
	void *data;
	size_t len;
	u8 digest[HASH_MAX_DIGESTSIZE];
	unsigned int digest_len;
};

struct hash_file {
	struct kpool_group group;
	struct mutex lock;	/* covers the rest; held across waits, so no task takes it */
	struct list_head blocks;
	unsigned int nr_blocks;
};

static struct kpool *pool;

static int hash_worker_setup(struct kpool *unused, void **worker_data)
{
	struct crypto_shash *tfm = crypto_alloc_shash(algorithm, 0, 0);

	if (IS_ERR(tfm))
		return PTR_ERR(tfm);
	*worker_data = tfm;
	return 0;
}

static void hash_worker_teardown(struct kpool *unused, void *worker_data)
{
	crypto_free_shash(worker_data);
}

/* Stands for a slow engine. It gives up when the file is closed. */
static int hash_delay(void)
{
	unsigned int ms;

	for (ms = 0; ms < READ_ONCE(delay_ms); ms += DELAY_STEP_MS) {
		if (kpool_should_stop(pool))
			return -ECANCELED;
		msleep(DELAY_STEP_MS);
	}
	return 0;
}

static void hash_run(struct kpool_task *task)
{
	struct hash_block *block = container_of(task, struct hash_block, task);
	struct crypto_shash *tfm = kpool_worker_data(pool);
	int err = hash_delay();

	if (!err)
		err = crypto_shash_tfm_digest(tfm, block->data, block->len, block->digest);
	kpool_report_error(pool, err);
	block->digest_len = crypto_shash_digestsize(tfm);
	kfree(block->data);
	block->data = NULL;
}

static void hash_free_block(struct hash_block *block)
{
	kfree(block->data);
	kfree(block);
}

static int hash_submit(struct hash_file *hf, const char __user *buf, size_t len, bool nonblock)
{
	struct hash_block *block;
	int err;

	if (hf->nr_blocks == MAX_UNREAD)
		return -ENOSPC;
	block = kzalloc(sizeof(*block), GFP_KERNEL_ACCOUNT);
	if (!block)
		return -ENOMEM;
	block->len = len;
	block->data = memdup_user(buf, len);
	if (IS_ERR(block->data)) {
		err = PTR_ERR(block->data);
		kfree(block);
		return err;
	}

	/*
	 * A full pool gives -EAGAIN with no wait, and a fatal signal ends a wait
	 * with -EINTR. That is safe to ask for, as the block is only this writer's.
	 */
	kpool_task_init(&block->task, hash_run);
	err = kpool_group_submit_wait_state(&hf->group, &block->task,
					    nonblock ? 0 : MAX_SCHEDULE_TIMEOUT, TASK_KILLABLE);
	if (err) {
		hash_free_block(block);
		return err;
	}
	list_add_tail(&block->node, &hf->blocks);
	hf->nr_blocks++;
	return 0;
}

static int hash_lock(struct hash_file *hf, bool nonblock)
{
	if (nonblock)
		return mutex_trylock(&hf->lock) ? 0 : -EAGAIN;
	return mutex_lock_killable(&hf->lock);
}

static ssize_t hash_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	bool nonblock = file->f_flags & O_NONBLOCK;
	struct hash_file *hf = file->private_data;
	size_t done, len;
	int err;

	err = hash_lock(hf, nonblock);
	if (err)
		return err;
	for (done = 0; done < count; done += len) {
		len = min_t(size_t, count - done, BLOCK_BYTES);
		err = hash_submit(hf, buf + done, len, nonblock);
		if (err)
			break;
	}
	mutex_unlock(&hf->lock);
	return done ? (ssize_t)done : err;
}

/* Gives whole lines only. The group must be empty. */
static ssize_t hash_copy_digests(struct hash_file *hf, char __user *buf, size_t count)
{
	char line[2 * HASH_MAX_DIGESTSIZE + 1];
	struct hash_block *block, *next;
	ssize_t done = 0;
	size_t len;

	list_for_each_entry_safe(block, next, &hf->blocks, node) {
		len = 2 * block->digest_len + 1;
		if (len > count - done)
			return done ?: -EINVAL;
		*bin2hex(line, block->digest, block->digest_len) = '\n';
		if (copy_to_user(buf + done, line, len))
			return done ?: -EFAULT;
		done += len;
		list_del(&block->node);
		hf->nr_blocks--;
		hash_free_block(block);
	}
	return done;
}

static ssize_t hash_read(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	bool nonblock = file->f_flags & O_NONBLOCK;
	struct hash_file *hf = file->private_data;
	ssize_t ret;

	ret = hash_lock(hf, nonblock);
	if (ret)
		return ret;
	ret = kpool_group_wait_state(&hf->group, nonblock ? 0 : MAX_SCHEDULE_TIMEOUT,
				     TASK_KILLABLE);
	if (!ret)
		ret = kpool_group_error(&hf->group) ?: hash_copy_digests(hf, buf, count);
	else if (ret == -ETIMEDOUT)
		ret = -EAGAIN;
	mutex_unlock(&hf->lock);
	return ret;
}

static int hash_open(struct inode *inode, struct file *file)
{
	struct hash_file *hf = kzalloc(sizeof(*hf), GFP_KERNEL_ACCOUNT);

	if (!hf)
		return -ENOMEM;
	kpool_group_init(&hf->group, pool);
	mutex_init(&hf->lock);
	INIT_LIST_HEAD(&hf->blocks);
	file->private_data = hf;
	return stream_open(inode, file);
}

static int hash_release(struct inode *inode, struct file *file)
{
	struct hash_file *hf = file->private_data;
	struct hash_block *block, *next;

	/* The list has every block, so there is no need to have them handed back. */
	kpool_group_cancel_sync(&hf->group, NULL, NULL);
	list_for_each_entry_safe(block, next, &hf->blocks, node)
		hash_free_block(block);
	mutex_destroy(&hf->lock);
	kfree(hf);
	return 0;
}

static const struct file_operations hash_fops = {
	.owner		= THIS_MODULE,
	.open		= hash_open,
	.release	= hash_release,
	.read		= hash_read,
	.write		= hash_write,
};

static struct miscdevice hash_device = {
	.minor		= MISC_DYNAMIC_MINOR,
	.name		= KBUILD_MODNAME,
	.fops		= &hash_fops,
};

static int __init hash_init(void)
{
	const struct kpool_config config = {
		.core_threads		= 1,
		.max_threads		= num_online_cpus(),
		.queue_capacity		= 32,
		.quiet_rejections	= true,
		.worker_setup		= hash_worker_setup,
		.worker_teardown	= hash_worker_teardown,
	};
	int err;

	/* An unknown algorithm fails the first worker's set-up, and so this call. */
	pool = kpool_create("hash", &config);
	if (IS_ERR(pool))
		return PTR_ERR(pool);

	err = misc_register(&hash_device);
	if (err)
		kpool_destroy(pool);
	return err;
}
module_init(hash_init);

static void __exit hash_exit(void)
{
	/* An open file pins the module, so every group is gone. */
	misc_deregister(&hash_device);
	kpool_destroy(pool);
}
module_exit(hash_exit);

MODULE_DESCRIPTION("kpool sample: a device that hashes blocks in parallel");
MODULE_LICENSE("GPL");
