(defclass board () ((size :initarg :size :reader size)))
(defgeneric solutions (board))
(define-condition too-small (error) ())

(defun safe-p (column placed)
  (loop for other in placed for distance from 1
        never (or (= other column) (= (abs (- other column)) distance))))

(defmethod solutions ((board board))
  (labels ((extend (placed)
             (if (= (length placed) (size board))
                 1
                 (loop for column below (size board) when (safe-p column placed) sum (extend (cons column placed))))))
    (extend nil)))

(defmethod solutions :around ((board board))
  (restart-case (if (< (size board) 4) (error 'too-small) (call-next-method))
    (skip () :skipped)))

(handler-bind ((too-small (lambda (condition) (declare (ignore condition)) (invoke-restart 'skip))))
  (loop for size from 3 to 9
        do (unwind-protect (format t "~R: ~A" size (solutions (make-instance 'board :size size))) (terpri))))
(format t "~:D~%" (funcall (compile nil '(lambda (n) (reduce #'* (loop for k from 1 to n collect k)))) 30))
