//! Each tuned kernel against the portable version on the CPU: values and gradients.

use burn::tensor::Tensor;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::check::{evaluate, noise};
use crate::testing::{assert_close, assert_panics, devices};
use crate::*;

/// Widths that take every tile size, and are no multiple of any vector's.
const WIDTHS: [usize; 4] = [1, 7, 20, 115];

type Operation<'a> = &'a dyn Fn(&[Tensor<2>]) -> Tensor<2>;

/// 60 rows, of which some are empty, first and last included, and one is a hub of degree 5,000.
fn awkward_pattern() -> Pattern {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut row = |row| -> Vec<u32> {
        let degree = match row {
            0 | 59 => 0,
            17 => 5000,
            _ => rng.random_range(0..6),
        };
        (0..degree).map(|_| rng.random_range(0..5100)).collect()
    };
    Pattern::from_rows((0..60).map(&mut row), 5101)
}

fn instruction_sets() -> Vec<pulp::Arch> {
    let mut sets = vec![pulp::Arch::Scalar];
    #[cfg(target_arch = "x86_64")]
    sets.extend(pulp::x86::V3::try_new().map(pulp::Arch::V3));
    sets
}

#[track_caller]
fn check(shapes: &[[usize; 2]], tuned: Operation, portable: Operation) {
    let cpu = &devices()[0].1;
    let expected = evaluate(portable, shapes, cpu);
    let compare = |name: &str, device| {
        for (at, (actual, expected)) in
            evaluate(tuned, shapes, device).iter().zip(&expected).enumerate()
        {
            assert_close(&format!("{name} {shapes:?} result {at}"), actual, expected, 5e-4);
        }
    };
    for (name, device) in devices() {
        compare(name, device);
    }
    for set in instruction_sets() {
        simd::FORCED.set(Some(set));
        compare(&format!("{set:?}"), cpu);
        simd::FORCED.set(None);
    }
}

fn vector(row: &Tensor<2>) -> Tensor<1> {
    row.clone().flatten(0, 1)
}

#[test]
fn sparse_products() {
    check_products(&awkward_pattern());
}

#[test]
fn products_with_dense_blocks() {
    // One block has no row, one no column, and one more rows than are multiplied at a time.
    let rows = Pattern::segments(vec![0, 1, 1, 3, 110, 115]);
    check_products(&Pattern::blocks(&rows, &Pattern::segments(vec![0, 1, 4, 4, 11, 80])));
}

fn check_products(p: &Pattern) {
    for d in WIDTHS {
        let (by_row, by_column, by_entry) = ([p.rows(), d], [p.width(), d], [p.entries(), 1]);
        check(&[by_column], &|t| propagate(p, None, &t[0]), &|t| {
            portable::propagate(p, None, &t[0])
        });
        check(&[by_column, by_entry], &|t| propagate(p, Some(&t[1]), &t[0]), &|t| {
            portable::propagate(p, Some(&t[1]), &t[0])
        });
        check(&[by_row, by_entry], &|t| propagate_back(p, Some(&t[1]), &t[0]), &|t| {
            portable::propagate_back(p, Some(&t[1]), &t[0])
        });
        check(&[by_row, by_column], &|t| entry_dots(p, &t[0], &t[1]), &|t| {
            portable::entry_dots(p, &t[0], &t[1])
        });
    }
}

#[test]
fn propagation_with_self_loops() {
    let hub = awkward_pattern();
    let square = |limit| {
        Pattern::from_rows((0..60).map(|row| hub.row(row).iter().take(limit).map(|c| c % 60)), 60)
    };
    let halves = Pattern::segments(vec![0, 23, 60]);
    for (p, d) in [(&square(5000), 7), (&square(9), 115), (&Pattern::blocks(&halves, &halves), 20)]
    {
        check(
            &[[60, d], [p.entries(), 1]],
            &|t| propagate_with_self(p, Some(&t[1]), &t[0]),
            &|t| portable::propagate(p, Some(&t[1]), &t[0]) + t[0].clone(),
        );
    }
}

#[test]
fn blocks_list_their_columns() {
    let [rows, columns] = [vec![0, 2, 2, 3, 4], vec![0, 2, 3, 3, 6]].map(Pattern::segments);
    let blocks = Pattern::blocks(&rows, &columns);
    assert_eq!(
        [blocks.offsets(), blocks.columns()],
        [&[0, 2, 4, 4, 7][..], &[0, 1, 0, 1, 3, 4, 5]]
    );
}

#[test]
fn quadratic_forms() {
    let edges = &Pattern::from_rows([vec![], vec![2, 3], vec![1], vec![1, 3]], 4);
    for (c, edges) in [(1, Some(edges)), (21, Some(edges)), (21, None)] {
        let [nodes, clusters] = [vec![0, 1, 4], vec![0, c, 2 * c]].map(Pattern::segments);
        let slots = &Pattern::blocks(&nodes, &clusters);
        check(&[[4, c as usize]], &|t| quadratic_form(slots, &t[0], edges), &|t| {
            let spread = edges.map_or(t[0].clone(), |a| portable::propagate(a, None, &t[0]));
            portable::propagate_back(slots, Some(&t[0]), &spread)
        });
    }
}

#[test]
fn rows_of_unit_length() {
    // The second row is zero, and the third is too short to be scaled in full.
    let shrunk = |x: &Tensor<2>| x.clone() * column(vec![1.0, 0.0, 1e-14, 9.0], &x.device());
    for d in WIDTHS {
        check(&[[4, d]], &|t| unit_rows(&shrunk(&t[0])), &|t| {
            shrunk(&t[0]) / shrunk(&t[0]).square().sum_dim(1).clamp_min(1e-24).sqrt()
        });
    }
}

#[test]
fn attention_within_graphs() {
    // One graph has no query, one no node, one 5,000 nodes, and one more queries than go together.
    let asking = &Pattern::segments(vec![0, 1, 1, 3, 6, 107]);
    let answering = &Pattern::segments(vec![0, 1, 4, 4, 5004, 5020]);
    let pairs = &Pattern::blocks(asking, answering);
    for d in [1, 7, 20] {
        check(
            &[[107, d], [5020, d]],
            &|t| attend_within([asking, answering], &t[0], &t[1]),
            &|t| {
                let shares =
                    portable::segment_softmax(pairs, &portable::entry_dots(pairs, &t[0], &t[1]));
                portable::propagate(pairs, Some(&shares), &t[1])
            },
        );
    }
}

#[test]
fn summaries_with_and_without_a_gate() {
    let p = &awkward_pattern();
    let stock = |t: &[Tensor<2>]| without_kernels(|| summarise(p, &t[0], &t[1], t.get(2)).0);
    for d in WIDTHS {
        let shapes = [[p.width(), d], [p.rows(), d], [p.width(), 1]];
        for shapes in [&shapes[..2], &shapes] {
            check(shapes, &|t| summarise(p, &t[0], &t[1], t.get(2)).0, &stock);
        }
    }
}

#[test]
fn every_device_is_right_on_a_graph_and_a_hub_of_70_000() {
    for case in check::cases() {
        for (name, device) in devices() {
            let difference = case.difference(device, &devices()[0].1);
            assert!(difference <= check::TOLERANCE, "{} on {name}: {difference}", case.name);
        }
    }
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let (graphs, d) = (&Pattern::segments(vec![0, 1, 1, 900, 5101]), 115);
    let star = |row: u32| {
        (0..if row % 999 == 7 { 5000 } else { row % 9 }).map(move |at| (row + 31 * at) % 5101)
    };
    let edges = &Pattern::from_rows((0..5101).map(star), 5101);
    let model: Operation = &|t| {
        let mixed = propagate_with_self(edges, Some(&attend(edges, &t[0], &t[0])), &t[0]);
        let wide = linear(&mixed, &t[1], Some(&vector(&t[2])), Activation::Relu);
        let normal = batch_norm(&wide, &vector(&t[2]), &vector(&t[2]), Activation::Relu).0;
        let x =
            blend([0.5, 1.0], &linear(&normal, &t[1].clone().t(), None, Activation::Tanh), &mixed);
        let sums = summarise(graphs, &x, &segment_max(graphs, &x), Some(&select(&x, &t[1]).gate)).0;
        attend_within([&Pattern::segments(vec![0, 1, 2, 3, 4]), graphs], &sums, &x)
    };
    for (name, device) in devices().iter().filter(|(name, _)| ["cpu", "ndarray"].contains(name)) {
        let on = |threads| {
            with_threads(threads, || evaluate(model, &[[5101, d], [d, 128], [1, 128]], device))
        };
        let alone = on(1);
        assert!([2, 3, 7].into_iter().all(|threads| on(threads) == alone), "{name}");
    }
}

#[test]
fn softmax_and_attention() {
    let p = &awkward_pattern();
    // Scores of ±100 would overflow a softmax that did not subtract the largest.
    check(&[[p.entries(), 1]], &|t| segment_softmax(p, &(t[0].clone() * 100.0)), &|t| {
        portable::segment_softmax(p, &(t[0].clone() * 100.0))
    });
    check(&[[p.rows(), 7], [p.width(), 7]], &|t| attend(p, &t[0], &t[1]), &|t| {
        portable::segment_softmax(p, &portable::entry_dots(p, &t[0], &t[1]))
    });
}

#[test]
fn equal_maxima_share_the_gradient() {
    let p = &awkward_pattern();
    let with_ties = |x: &Tensor<2>| x.clone() - x.clone().detach() + x.clone().detach().round();
    for d in WIDTHS {
        check(&[[p.entries(), d]], &|t| segment_max(p, &with_ties(&t[0])), &|t| {
            portable::segment_max(p, &with_ties(&t[0]))
        });
        check(&[[p.width(), d]], &|t| neighbourhood_max(p, &with_ties(&t[0])), &|t| {
            portable::segment_max(p, &gather(&with_ties(&t[0]), p.columns()))
        });
    }
}

#[test]
fn dense_layers() {
    use Activation::*;
    for (n, d, e, f) in [
        (1, 1, 1, Identity),
        (301, 7, 20, Relu),
        (33, 20, 115, Tanh),
        (6, 115, 3, LeakyRelu(0.2)),
        (101, 256, 48, Relu),
        (203, 9, 256, LeakyRelu(0.2)),
    ] {
        check(
            &[[n, d], [d, e], [1, e]],
            &|t| linear(&t[0], &t[1], Some(&vector(&t[2])), f),
            &|t| portable::activate(&t[0].clone().matmul(t[1].clone()), Some(&vector(&t[2])), f),
        );
        check(&[[n, e], [1, e]], &|t| activate(&t[0], Some(&vector(&t[1])), f), &|t| {
            portable::activate(&t[0], Some(&vector(&t[1])), f)
        });
    }
}

#[test]
fn a_transposed_input_is_read_in_its_own_order() {
    check(
        &[[9, 5], [3, 5]],
        &|t| linear(&t[0], &t[1].clone().t(), None, Activation::Identity),
        &|t| t[0].clone().matmul(t[1].clone().t()),
    );
}

#[test]
fn each_group_has_its_own_matrix() {
    let group = [2, 0, 2, 3];
    check(
        &[[4, 7], [35, 5]],
        &|t| grouped_product(&t[0], &t[1].clone().reshape([5, 7, 5]), &group),
        &|t| {
            let row = |(i, &g): (usize, &u32)| {
                t[0].clone().narrow(0, i, 1).matmul(t[1].clone().narrow(0, g as usize * 7, 7))
            };
            Tensor::cat(group.iter().enumerate().map(row).collect(), 0)
        },
    );
}

#[test]
fn selection() {
    // Adding the clusters to the gate compares them too.
    let both = |Selection { cluster, gate }| {
        column(cluster.iter().map(|&c| c as f32).collect(), &gate.device()) + gate
    };
    for (n, d, k) in [(1, 1, 1), (70, 20, 128), (333, 7, 5), (40, 33, 19)] {
        check(&[[n, d], [d, k]], &|t| both(select(&t[0], &t[1])), &|t| {
            let (cluster, gate) = portable::select(&t[0], &t[1]);
            both(Selection { cluster, gate })
        });
    }
}

#[test]
fn selection_gives_ties_to_the_lowest_cluster() {
    for (name, device) in devices() {
        let x = constant(vec![0.0, 1.0], [2, 1], device);
        let weight = constant((0..40).map(|k| f32::from(k >= 21)).collect(), [1, 40], device);
        assert_eq!(select(&x, &weight).cluster, [0, 21], "{name}");
    }
}

#[test]
fn normalisation_and_loss() {
    for (n, d) in [(1, 7), (50, 35)] {
        let (shapes, f) = ([[n, d], [1, d], [1, d]], Activation::Relu);
        check(&shapes, &|t| batch_norm(&t[0], &vector(&t[1]), &vector(&t[2]), f).0, &|t| {
            let moments = portable::moments(&t[0]);
            portable::batch_norm(&t[0], &moments, &vector(&t[1]), &vector(&t[2]), f)
        });
        check(&shapes, &|t| layer_norm(&t[0], &vector(&t[1]), &vector(&t[2])), &|t| {
            portable::layer_norm(&t[0], &vector(&t[1]), &vector(&t[2]))
        });
        let targets: Vec<f32> = noise(n * d, 5).iter().map(|target| target.abs()).collect();
        check(&[[n, d]], &|t| cross_entropy(&t[0], &targets).unsqueeze(), &|t| {
            portable::cross_entropy(&t[0], &targets).unsqueeze()
        });
    }
}

#[test]
fn stored_moments_normalise_as_the_batch_did() {
    for (name, device) in devices() {
        let x = constant(noise(70, 0), [10, 7], device);
        let [scale, shift] = [1, 2].map(|seed| constant(noise(7, seed), [7], device));
        let (y, moments) = batch_norm(&x, &scale, &shift, Activation::Relu);
        let again = batch_norm_with(&x, &moments, &scale, &shift, Activation::Relu);
        assert_close(name, &values(&again), &values(&y), 1e-5);
    }
}

#[test]
fn adam_follows_the_portable_version() {
    type Update = fn(&AdamStep, Tensor<2>, Tensor<2>, Option<Tensor<2>>) -> (Tensor<2>, Tensor<2>);
    let run = |update: Update, steps: usize, device| {
        let (mut weights, mut moments) = (constant(vec![1.0; 35], [5, 7], device), None);
        for time in 1..=steps {
            let grad = constant(noise(35, time as u64), [5, 7], device);
            let next = update(&AdamStep::new(time, 0.1, 0.5), weights, grad, moments);
            (weights, moments) = (next.0, Some(next.1));
        }
        values(&weights)
    };
    for (name, device) in devices() {
        assert_close(name, &run(adam, 4, device), &run(portable::adam, 4, &devices()[0].1), 1e-5);
        // The first step decays by 5%, and moves by the learning rate against the gradient.
        let first: Vec<f32> = noise(35, 1).iter().map(|grad| 0.95 - 0.1 * grad.signum()).collect();
        assert_close(name, &run(adam, 1, device), &first, 1e-4);
    }
}

#[test]
fn weights_that_wake_and_sleep_again_follow_the_portable_version() {
    let cpu = &devices()[0].1;
    let run = || {
        let (mut weights, mut moments) = (constant(vec![1.0; 300], [300], cpu), None);
        for time in 1..=6 {
            // Only one weight ever has a gradient, and only once.
            let grad = (0..300).map(|at| f32::from(at == 200 && time == 3)).collect();
            let next =
                adam(&AdamStep::new(time, 0.1, 0.5), weights, constant(grad, [300], cpu), moments);
            (weights, moments) = (next.0, Some(next.1));
        }
        values(&weights)
    };
    assert_close("weights", &run(), &without_kernels(run), 1e-6);
}

#[test]
fn the_moments_of_a_dead_weight_never_turn_denormal() {
    let number = |value| constant(vec![value], [1], &devices()[0].1);
    let mut moments = adam(&AdamStep::new(1, 0.1, 0.0), number(0.0), number(1.0), None).1;
    for time in 2..1000 {
        moments = adam(&AdamStep::new(time, 0.1, 0.0), number(0.0), number(0.0), Some(moments)).1;
        assert!(!values(&moments).iter().any(|moment| moment.is_subnormal()));
    }
}

#[test]
fn kernels_work_under_gradient_checkpointing() {
    let device = devices()[0].1.clone().autodiff().gradient_checkpointing();
    let x = Tensor::<2>::from_floats([[1.0], [2.0]], &device).require_grad();
    let y = gather(&(x.clone() * 3.0), &[1, 1]) * x.clone();
    assert_eq!(values(&x.grad(&y.sum().backward()).unwrap()), [6.0, 15.0]);
}

#[test]
fn a_pattern_refuses_what_the_kernels_could_not_index() {
    assert_panics("fewer than 2³²", || Pattern::new(vec![0, 1], vec![9], usize::MAX / 4 + 2));
    assert_panics("below the width", || Pattern::new(vec![0, 1], vec![4], 4));
    for offsets in [vec![], vec![1, 2], vec![0, 1], vec![0, 3, 2]] {
        assert_panics("offsets must rise", || Pattern::new(offsets, vec![0, 0], 1));
    }
    let side = Pattern::segments(vec![0, 1 << 16]);
    assert_panics("fewer than 2³²", || Pattern::blocks(&side, &side));
}

#[test]
fn a_shape_must_hold_its_values() {
    for shape in [[2, 1], [usize::MAX / 2 + 1, 2]] {
        assert_panics("a value for each place", || constant(Vec::new(), shape, &devices()[0].1));
    }
}

#[test]
fn inputs_of_another_element_type_or_device_are_refused() {
    use burn::tensor::FloatDType;

    let tuned: Vec<_> = devices().iter().filter(|(name, _)| !name.starts_with("tch")).collect();
    for (at, (name, device)) in tuned.iter().enumerate() {
        let x = column(vec![1.0, 2.0], device);
        let other =
            x.clone().cast(if *name == "ndarray" { FloatDType::F64 } else { FloatDType::F16 });
        let step = AdamStep::new(1, 0.1, 0.0);
        assert_panics("one element type", || scale_rows(&x, &other));
        assert_panics("one element type", || adam(&step, x.clone(), other.clone(), None));
        for (_, elsewhere) in &tuned[..at] {
            assert_panics("one device", || scale_rows(&x, &column(vec![1.0, 2.0], elsewhere)));
        }
    }
}

#[test]
fn recomputed_layers_are_the_three_operations_in_turn() {
    use Activation::{Identity, Relu};

    let vectors = |all: &[Tensor<2>]| [3, 4, 5].map(|at| all[at].clone().reshape([-1]));
    let lean = |all: &[Tensor<2>]| {
        normalised_layers(&all[0], [&all[1], &all[2]], vectors(all).each_ref(), Relu).0
    };
    let plain = |all: &[Tensor<2>]| {
        let [scale, shift, bias] = vectors(all);
        let (hidden, _) =
            batch_norm(&linear(&all[0], &all[1], None, Identity), &scale, &shift, Relu);
        linear(&hidden, &all[2], Some(&bias), Relu)
    };
    check(&[[30, 7], [7, 20], [20, 5], [1, 20], [1, 20], [1, 5]], &lean, &plain);
}
