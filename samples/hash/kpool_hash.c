// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/kpool_hash: each write is cut into blocks of 4096 bytes, which are
 * hashed in parallel. Reading the same open file gives their digests in order,
 * as a line of hex each.
 *
 * Each worker has a transform, and each open file a sequence. That puts the
 * digests back in order, and one user neither waits for another's blocks nor
 * cancels them.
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
#include <linux/spinlock.h>
#include <linux/uaccess.h>
#include <linux/wait.h>

#define BLOCK_BYTES	4096
/* The pool bounds the blocks in flight; this bounds the digests that a file keeps. */
#define MAX_UNREAD	4096
#define DELAY_STEP_MS	10

static char *algorithm = "sha256";
module_param(algorithm, charp, 0444);
MODULE_PARM_DESC(algorithm, "Name of the hash in the crypto API");

static unsigned int delay_ms;
module_param(delay_ms, uint, 0644);
MODULE_PARM_DESC(delay_ms, "Extra time that a whole block takes; a short one takes less");

/* The step's from its submit until it is on its file's list. */
struct hash_block {
	struct kpool_step step;
	struct hash_file *hf;
	struct list_head node;
	void *data;
	size_t len;
	u8 digest[HASH_MAX_DIGESTSIZE];
	unsigned int digest_len;
};

/* The mutexes are held across waits, so no step takes them. */
struct hash_file {
	struct kpool_sequence sequence;
	struct mutex write_lock;	/* keeps the blocks of a write together */
	struct mutex read_lock;		/* only its holder takes blocks off the list */
	spinlock_t list_lock;		/* covers @hashed */
	struct list_head hashed;
	atomic_t unread;		/* blocks in the sequence or on the list */
	wait_queue_head_t readers;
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
static int hash_delay(size_t len)
{
	u64 ms;

	for (ms = 0; ms * BLOCK_BYTES < (u64)READ_ONCE(delay_ms) * len; ms += DELAY_STEP_MS) {
		if (kpool_should_stop(pool))
			return -ECANCELED;
		msleep(DELAY_STEP_MS);
	}
	return 0;
}

/* On any worker, beside the file's other blocks. */
static void hash_run(struct kpool_step *step)
{
	struct hash_block *block = container_of(step, struct hash_block, step);
	struct crypto_shash *tfm = kpool_worker_data(pool);
	int err = hash_delay(block->len);

	if (!err)
		err = crypto_shash_tfm_digest(tfm, block->data, block->len, block->digest);
	kpool_report_error(pool, err);
	block->digest_len = crypto_shash_digestsize(tfm);
	kfree(block->data);
	block->data = NULL;
}

/* For one block of the file at a time, in the order of their submits. */
static void hash_done(struct kpool_step *step)
{
	struct hash_block *block = container_of(step, struct hash_block, step);
	struct hash_file *hf = block->hf;

	spin_lock(&hf->list_lock);
	list_add_tail(&block->node, &hf->hashed);
	spin_unlock(&hf->list_lock);
	wake_up(&hf->readers);
}

static void hash_free_block(struct hash_block *block)
{
	if (atomic_dec_and_test(&block->hf->unread))
		wake_up(&block->hf->readers);
	kfree(block->data);
	kfree(block);
}

static int hash_submit(struct hash_file *hf, const char __user *buf, size_t len, bool nonblock)
{
	struct hash_block *block;
	int err;

	if (atomic_read(&hf->unread) == MAX_UNREAD)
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
	block->hf = hf;
	atomic_inc(&hf->unread);

	/*
	 * A full pool gives -EAGAIN with no wait, and a fatal signal ends a wait
	 * with -EINTR. That is safe to ask for, as the block is only this writer's.
	 */
	kpool_step_init(&block->step, hash_run, hash_done);
	err = kpool_group_submit_wait_state(&hf->sequence.group, &block->step.task,
					    nonblock ? 0 : MAX_SCHEDULE_TIMEOUT, TASK_KILLABLE);
	if (err)
		hash_free_block(block);
	return err;
}

static int hash_lock(struct mutex *lock, bool nonblock)
{
	if (nonblock)
		return mutex_trylock(lock) ? 0 : -EAGAIN;
	return mutex_lock_killable(lock);
}

static ssize_t hash_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	bool nonblock = file->f_flags & O_NONBLOCK;
	struct hash_file *hf = file->private_data;
	size_t done, len;
	int err;

	err = hash_lock(&hf->write_lock, nonblock);
	if (err)
		return err;
	for (done = 0; done < count; done += len) {
		len = min_t(size_t, count - done, BLOCK_BYTES);
		err = hash_submit(hf, buf + done, len, nonblock);
		if (err)
			break;
	}
	mutex_unlock(&hf->write_lock);
	return done ? (ssize_t)done : err;
}

static struct hash_block *hash_first_hashed(struct hash_file *hf)
{
	struct hash_block *block;

	spin_lock(&hf->list_lock);
	block = list_first_entry_or_null(&hf->hashed, struct hash_block, node);
	spin_unlock(&hf->list_lock);
	return block;
}

static bool hash_is_readable(struct hash_file *hf)
{
	return hash_first_hashed(hf) || !atomic_read(&hf->unread);
}

/* Gives whole lines only. */
static ssize_t hash_copy_digests(struct hash_file *hf, char __user *buf, size_t count)
{
	char line[2 * HASH_MAX_DIGESTSIZE + sizeof("\n")];
	struct hash_block *block;
	ssize_t done = 0;
	size_t len;
	int err;

	while ((block = hash_first_hashed(hf))) {
		/* A block that failed has said so before it came onto the list. */
		err = kpool_group_error(&hf->sequence.group);
		if (err)
			return done ?: err;
		len = scnprintf(line, sizeof(line), "%*phN\n", block->digest_len, block->digest);
		if (len > count - done)
			return done ?: -EINVAL;
		if (copy_to_user(buf + done, line, len))
			return done ?: -EFAULT;
		done += len;
		spin_lock(&hf->list_lock);
		list_del(&block->node);
		spin_unlock(&hf->list_lock);
		hash_free_block(block);
	}
	return done;
}

static ssize_t hash_read(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	bool nonblock = file->f_flags & O_NONBLOCK;
	struct hash_file *hf = file->private_data;
	ssize_t ret;

	ret = hash_lock(&hf->read_lock, nonblock);
	if (ret)
		return ret;
	if (nonblock)
		ret = hash_is_readable(hf) ? 0 : -EAGAIN;
	else
		ret = wait_event_killable(hf->readers, hash_is_readable(hf));
	if (!ret)
		ret = hash_copy_digests(hf, buf, count);
	mutex_unlock(&hf->read_lock);
	return ret;
}

static int hash_open(struct inode *inode, struct file *file)
{
	struct hash_file *hf = kzalloc(sizeof(*hf), GFP_KERNEL_ACCOUNT);

	if (!hf)
		return -ENOMEM;
	kpool_sequence_init(&hf->sequence, pool);
	mutex_init(&hf->write_lock);
	mutex_init(&hf->read_lock);
	spin_lock_init(&hf->list_lock);
	INIT_LIST_HEAD(&hf->hashed);
	init_waitqueue_head(&hf->readers);
	file->private_data = hf;
	return stream_open(inode, file);
}

static void hash_give_back(struct kpool_task *task, void *unused)
{
	hash_free_block(container_of(task, struct hash_block, step.task));
}

static int hash_release(struct inode *inode, struct file *file)
{
	struct hash_file *hf = file->private_data;
	struct hash_block *block, *next;

	/* Blocks that have started come onto the list, and the rest are handed back. */
	kpool_group_cancel_sync(&hf->sequence.group, hash_give_back, NULL);
	list_for_each_entry_safe(block, next, &hf->hashed, node)
		hash_free_block(block);
	mutex_destroy(&hf->write_lock);
	mutex_destroy(&hf->read_lock);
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
	/* An open file pins the module, so every sequence is gone. */
	misc_deregister(&hash_device);
	kpool_destroy(pool);
}
module_exit(hash_exit);

MODULE_DESCRIPTION("kpool sample: a device that hashes blocks in parallel");
MODULE_LICENSE("GPL");
